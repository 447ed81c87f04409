"""Scouts: agents that find their own way, each kind in its own style."""

from sketchpath.services.behaviour.scouts.guide import Scouts, warm_up

__all__ = ["Scouts", "warm_up"]
