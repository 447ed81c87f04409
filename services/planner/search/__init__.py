"""Searches for one agent."""
