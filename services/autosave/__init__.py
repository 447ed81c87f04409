"""Keeping work: saved scenes and scripts, and what a crash would otherwise lose."""
