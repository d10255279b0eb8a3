"""What the command line, the two servers and the app share."""
