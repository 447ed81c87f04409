"""The player: a recording, in the place of a simulation."""
