"""What scouts see and remember, in the window."""
