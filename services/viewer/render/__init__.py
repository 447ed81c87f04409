"""Drawing the world with OpenGL."""
