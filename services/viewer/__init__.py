"""The window and its renderer."""
