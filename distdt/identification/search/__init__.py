"""One compiled search for the greedy rule on any table, for rollouts and for exact trees."""

from distdt.identification.search.layout import Effort
from distdt.identification.search.running import (
    TOLERANCE,
    Deadline,
    Found,
    refuse_many_copies,
    search,
)

__all__ = ["TOLERANCE", "Deadline", "Effort", "Found", "refuse_many_copies", "search"]
