"""The version of the simulation's rules, which every recording states."""

# Raise it whenever the same commands would give other entries or hashes than in the last release.
RULES = 2
