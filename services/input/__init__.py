"""Pen samples to strokes."""
