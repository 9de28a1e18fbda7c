"""Two groups of live traffic, compared."""
