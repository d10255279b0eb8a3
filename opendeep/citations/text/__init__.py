"""Turns text into numbers, dates, names and words that compare equal however they are spelt."""
