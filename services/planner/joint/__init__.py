"""Planning agents with goals of their own together, a few steps at a time."""
