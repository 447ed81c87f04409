"""Unfinished orders to timed, collision-free plans."""
