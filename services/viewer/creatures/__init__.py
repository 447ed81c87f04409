"""Animals, their food and their minds in the window."""
