"""The growing loop, and the Tree that is built from its log."""
