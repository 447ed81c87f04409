"""Running a service: its setup, its loop on the bus, and the files of a run."""
