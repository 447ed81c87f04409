"""Speed and memory measurements, each beside a peer or a stated baseline from the same run."""
