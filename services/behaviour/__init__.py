"""Agents that act for themselves: authored behaviours, and scouts."""
