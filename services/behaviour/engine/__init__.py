"""Shen and Chen's simulation engine: what each agent does next, as errands for the planner."""

from sketchpath.services.behaviour.engine.core import Engine, warm_up

__all__ = ["Engine", "warm_up"]
