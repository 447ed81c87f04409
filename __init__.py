"""Draw on 3D terrain, and crowds go the way that was drawn without ever colliding."""
