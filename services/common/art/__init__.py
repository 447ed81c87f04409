"""Meshes and colours, which the window and the exports share."""
