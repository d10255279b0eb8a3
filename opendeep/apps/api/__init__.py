"""`opendeep serve`: the OpenAI-compatible API."""
