"""Behaviour files: the tagged text of Shen and Chen's figure 5, and the same tree as XML."""
