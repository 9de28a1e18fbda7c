"""Every figure: one table of results, and what is counted from it."""
