"""The state with its ground and its reservations, and the rules of a step."""
