"""The four data sets of Mannapov's paper. Their credits are in CREDITS.md, beside this file.

Car, Nursery and Abalone ship with distdt. Connect-4 is read from the folder that `DISTDT_DATA`
names, or from the user's cache.
"""

from pathlib import Path

from distdt.data.datasets import connect4
from distdt.data.datasets.connect4 import download_connect4
from distdt.data.reading import Reading, read_table
from distdt.errors import InputError

__all__ = ["DATASETS", "download_connect4", "is_available", "load_dataset"]

_SHIPPED_TARGETS = {"car": "class", "nursery": "class", "abalone": "rings"}
DATASETS = (*_SHIPPED_TARGETS, connect4.NAME)


def is_available(name: str) -> bool:
    return name in _SHIPPED_TARGETS or (name == connect4.NAME and connect4.find() is not None)


def load_dataset(name: str) -> Reading:
    """One of `DATASETS`, from this machine: nothing is downloaded."""
    if name == connect4.NAME:
        return connect4.load()
    if name not in _SHIPPED_TARGETS:
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(DATASETS)}.")
    return read_table(Path(__file__).with_name(f"{name}.parquet"), target=_SHIPPED_TARGETS[name])
