"""Quality over runs or days, with drift flagged."""
