"""Standard 4-connected multi-agent pathfinding, and single-agent routes."""
