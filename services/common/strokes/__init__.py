"""The geometry of drawn strokes."""
