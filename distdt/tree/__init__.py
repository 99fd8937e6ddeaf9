"""The Tree that every problem produces: its arrays, routing, comparison and table form."""

from distdt.tree.comparison import matching, q_tree
from distdt.tree.counts import ClassCounts
from distdt.tree.ragged import Ragged
from distdt.tree.routing import route
from distdt.tree.tree import Tree

__all__ = ["ClassCounts", "Ragged", "Tree", "matching", "q_tree", "route"]
