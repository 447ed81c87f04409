"""Sketchpath inside the caller's process: `World` and `solve`."""
