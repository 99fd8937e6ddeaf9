"""Which worker each key lives on. A move costs a transfer of the key's data, so keys stay put."""

import time
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, Protocol, TypeVar


class _Joined(Protocol):
    joined: float  # by time.monotonic


Home = TypeVar("Home", bound=_Joined)


class Placement(Generic[Home]):
    def __init__(self) -> None:
        self._homes: dict[Hashable, tuple[Home, float]] = {}  # and when each was chosen

    def spread(self, keys: Iterable[Hashable], workers: Sequence[Home]) -> dict[Hashable, Home]:
        """A worker for each key, as evenly as can be.

        A key moves only if its worker is gone, or to a worker that has joined since it was placed.
        """
        held: dict[Home, list[Hashable]] = {worker: [] for worker in workers}
        homeless = []
        for key in dict.fromkeys(keys):
            if key in self._homes and self._homes[key][0] in held:
                held[self._homes[key][0]].append(key)
            else:
                homeless.append(key)
        # Ties go by the keys of earlier maps, so that keys that come one at a time spread too.
        earlier = dict.fromkeys(workers, 0)
        for home, _ in self._homes.values() if homeless else ():
            if home in earlier:
                earlier[home] += 1

        def emptiest() -> Home:
            return min(workers, key=lambda worker: (len(held[worker]), earlier[worker]))

        def place(key: Hashable, worker: Home) -> None:
            held[worker].append(key)
            self._homes[key] = worker, time.monotonic()

        for key in homeless:
            place(key, emptiest())
        while True:
            fullest, newcomer = max(held.values(), key=len), emptiest()
            movable = (key for key in fullest if self._homes[key][1] < newcomer.joined)
            if len(fullest) - len(held[newcomer]) < 2 or not (moved := list(movable)):
                break
            fullest.remove(moved[-1])
            place(moved[-1], newcomer)
        return {key: worker for worker, kept in held.items() for key in kept}
