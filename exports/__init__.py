"""Writers of a run's results."""
