"""Natural motion: the bodies that follow the plans."""
