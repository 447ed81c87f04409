"""Formations: drawings become a place for each agent, and stay in shape as things change."""
