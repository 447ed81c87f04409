"""A run as binary glTF: the terrain, and an animated node for each agent."""
