"""Verdicts, notes, audits, and sharing reviews in a team."""
