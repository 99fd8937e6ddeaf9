"""Studies made of many trees."""
