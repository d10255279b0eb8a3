"""PDF. This file imports nothing, so that the process which extracts the text starts quickly."""
