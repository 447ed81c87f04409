"""The jam solver: PIBT, with a complete search behind it. `solve` and the live planner share it."""
