"""Checks the claims of an answer against the passages that it cites."""
