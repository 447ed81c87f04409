"""Animals, their animations and their minds in the window."""
