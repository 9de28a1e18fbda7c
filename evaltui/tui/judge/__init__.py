"""Asking a model judge, and comparing a score with people's."""
