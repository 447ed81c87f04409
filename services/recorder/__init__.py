"""The recorder: all traffic, into an MCAP file."""
