"""The jam solver for agents of several sizes, who move one at a time."""
