"""Import result files, check their cases, and follow a growing log."""
