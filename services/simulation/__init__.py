"""The clock, the journal and the only true state."""
