"""The smolagents tools, for our agents and for other people's."""
