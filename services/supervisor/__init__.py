"""The launcher's machinery: the hub and the child processes."""
