"""The time line: scrubbing and revising a shot, and its cameras."""
