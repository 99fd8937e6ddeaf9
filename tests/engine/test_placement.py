import time
from collections import Counter
from dataclasses import dataclass, field

from distdt.engine.placement import Placement


@dataclass(eq=False)
class Worker:
    joined: float = field(default_factory=time.monotonic)


def moved(before, after):
    return [key for key in after if after[key] is not before[key]]


def test_keys_move_only_as_far_as_a_change_of_workers_demands():
    placement, workers = Placement(), [Worker() for _ in range(3)]
    first = placement.spread(range(12), workers)
    assert set(Counter(first.values()).values()) == {4}

    survivors = placement.spread(range(12), workers[1:])
    assert set(Counter(survivors.values()).values()) == {6}
    assert moved(first, survivors) == [key for key in survivors if first[key] is workers[0]]

    grown = placement.spread(range(12), [*workers[1:], Worker(), Worker()])
    assert set(Counter(grown.values()).values()) == {3}
    assert len(moved(survivors, grown)) == 6


def test_a_map_over_the_keys_of_one_worker_moves_none():
    placement, workers = Placement(), [Worker(), Worker()]
    homes = placement.spread(range(8), workers)
    own = [key for key in homes if homes[key] is workers[0]]
    assert moved(homes, placement.spread(own, workers)) == []


def test_keys_that_come_one_at_a_time_are_spread():
    placement, workers = Placement(), [Worker(), Worker()]
    homes = [placement.spread([key], workers)[key] for key in range(6)]
    assert homes.count(workers[0]) == 3
