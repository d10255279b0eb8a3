"""Drives models that were trained to search in tags of their own."""
