"""Runs: folders of Parquet files and a manifest, written safely and checked when read."""

from distdt.runs.checkpoint import Checkpoint
from distdt.runs.files import tree_files, tree_from_files
from distdt.runs.reader import Run, is_run, open_run
from distdt.runs.writer import RunWriter

__all__ = ["Checkpoint", "Run", "RunWriter", "is_run", "open_run", "tree_files", "tree_from_files"]
