"""The golden set and its editor."""
