"""The parts of the window that can be added one by one."""
