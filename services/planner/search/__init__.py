"""Timing one agent along its guide, round all that is reserved."""
