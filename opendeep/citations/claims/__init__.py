"""Finds the claims of an answer, and restates each as it is meant."""
