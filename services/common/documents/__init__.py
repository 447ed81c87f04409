"""The documents that one service writes and another reads."""
