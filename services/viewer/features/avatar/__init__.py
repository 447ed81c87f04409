"""Humanoids, props and third-person control in the window."""
