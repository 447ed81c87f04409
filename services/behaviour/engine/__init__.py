"""Shen and Chen's simulation engine: what each agent does next, as errands for the planner."""

from services.behaviour.engine.core import Engine

__all__ = ["Engine"]
