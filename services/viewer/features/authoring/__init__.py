"""Teaching behaviours by gesture in the window."""
