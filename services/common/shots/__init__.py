"""A shot: its cameras, its timed commands, and the take that playing them gives."""
