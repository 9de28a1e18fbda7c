"""Sentences, numbers and safe display."""
