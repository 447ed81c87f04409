"""The window: the 3D view, its controls, and the mouse's way into the system."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # read when pygame is first imported
