"""The graph along a route that a group's searches run on."""
