"""The notes board."""
