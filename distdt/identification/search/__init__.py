"""One compiled search for the greedy rule on any table, for rollouts and for exact trees."""

from distdt.identification.search.driver import (
    TOLERANCE,
    Deadline,
    Found,
    refuse_many_copies,
    search,
)
from distdt.identification.search.stacks import Effort

__all__ = ["TOLERANCE", "Deadline", "Effort", "Found", "refuse_many_copies", "search"]
