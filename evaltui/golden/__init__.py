"""The golden set: its file, promotion, run, gate and exports."""

from evaltui.golden.entry import Entry
from evaltui.golden.file import FILE_NAME, describe_problems, load, read
from evaltui.golden.snapshot import GoldenSet

__all__ = ["FILE_NAME", "Entry", "GoldenSet", "describe_problems", "load", "read"]
