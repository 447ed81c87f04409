"""The ways of finding a way, one algorithm a file."""
