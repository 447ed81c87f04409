"""Teaching behaviours by sentences of gestures, after Shen and Chen."""

from sketchpath.services.behaviour.authoring.author import Author

__all__ = ["Author"]
