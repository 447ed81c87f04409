"""Choosing the cells where agents come to rest."""
