"""A planner for each kind of order."""
