"""What is done when agents at rest are in the way."""
