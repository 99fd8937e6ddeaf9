"""Identification trees: the cheapest sequence of tests that names an item.

A table becomes an `instance`, whose numbers are a `problem`. `greedy` grows a `draft` for it,
`refine` runs the `search` on its subtrees, `certificate` bounds the optimum, and the result is
a `key`.
"""

from distdt.identification.fit import identify
from distdt.identification.instance import Instance, instance_of
from distdt.identification.key import METHODS, Key
from distdt.identification.validation import check_tree

__all__ = ["METHODS", "Instance", "Key", "check_tree", "identify", "instance_of"]
