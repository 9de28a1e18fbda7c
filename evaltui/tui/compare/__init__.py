"""Comparing runs: their figures, their answers side by side, and blind votes."""
