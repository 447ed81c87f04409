"""What lies flat on the window."""
