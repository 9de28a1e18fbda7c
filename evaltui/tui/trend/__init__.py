"""The trend screen."""
