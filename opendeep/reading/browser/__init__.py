"""Pages that need their scripts, rendered in Chromium."""
