"""Guides: the line of cells that an agent means to walk, without regard to time or to others."""
