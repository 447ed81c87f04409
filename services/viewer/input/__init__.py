"""The mouse, the keyboard and the pen, and what they do."""
