"""The small local models, and how their views become a confidence."""
