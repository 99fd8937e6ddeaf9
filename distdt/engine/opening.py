"""Choosing an engine from the user's options, and closing it afterwards."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging import getLogger
from numbers import Integral

from distdt.engine.base import Engine
from distdt.engine.threads import SERIAL, ThreadEngine
from distdt.errors import InputError
from distdt.locations import inside_ray_job

KINDS = ("auto", "local", "ray")


@contextmanager
def open_engine(
    kind: str = "auto", workers: int | None = None, address: str | None = None
) -> Iterator[Engine]:
    """Open an engine for the length of a `with` block.

    kind: "local" is threads. "ray" is actors: on the Ray that this program has initialised, else
        on the cluster at `address` or that of the current Ray job, else on a private instance.
        "auto" is "ray" inside a Ray job or with an address, and "local" otherwise.
    workers: how many threads or actors; by default, one for each CPU. This machine is
        never given more than that.
    """
    if kind not in KINDS:
        raise InputError(f"The engine must be one of {', '.join(KINDS)}, not {kind!r}.")
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise InputError(f"The number of workers must be a whole number from 1, not {workers!r}.")
    workers = None if workers is None else int(workers)
    if kind == "local" and address is not None:
        raise InputError("The local engine takes no address; use the ray engine with a cluster.")

    if kind == "ray" or (kind == "auto" and (address is not None or inside_ray_job())):
        from distdt.engine.actors import RayEngine
        from distdt.engine.connection import connect, is_private

        workers = _within_machine(workers) if is_private(address) else workers
        with connect(address, workers or 0), closing(RayEngine(workers)) as actors:
            yield actors
    elif workers == 1 or (n_threads := _within_machine(workers)) == 1:
        yield SERIAL
    else:
        with closing(ThreadEngine(n_threads)) as threads:
            yield threads


def _within_machine(workers: int | None) -> int:
    cpus = _cpu_count()
    if workers is not None and workers > cpus:
        getLogger(__name__).info("This machine has %d CPUs, so it runs no more workers.", cpus)
    return min(workers or cpus, cpus)


def _cpu_count() -> int:
    import joblib  # unlike os.cpu_count, it heeds affinity and container limits

    return int(joblib.cpu_count())
