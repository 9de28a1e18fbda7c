"""The golden set: its file, promotion, run, gate and exports."""

from evaltui.golden.cases import GoldenSet
from evaltui.golden.entry import Entry
from evaltui.golden.file import FILE_NAME, describe_problems, load, read

__all__ = ["FILE_NAME", "Entry", "GoldenSet", "describe_problems", "load", "read"]
