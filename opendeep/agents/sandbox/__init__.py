"""Runs a model's Python."""
