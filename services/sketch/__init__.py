"""Strokes to commands: projection, treatment and gestures."""
