"""What `opendeep serve` and `opendeep mcp` share."""
