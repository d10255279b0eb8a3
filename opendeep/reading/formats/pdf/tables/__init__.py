"""Finds the tables on a page, by their rules or by the way their text lines up."""
