"""A parser for each file format."""
