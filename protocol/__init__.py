"""Sketchpath's public package: the client, the messages, the state and the scene format."""

from .behaviours import Behaviour
from .client import Client, Happening, Waypoint, connect
from .errors import BadInput, JobFailed
from .props import Prop
from .values import Staging

__all__ = [
    "BadInput",
    "Behaviour",
    "Client",
    "Happening",
    "JobFailed",
    "Prop",
    "Staging",
    "Waypoint",
    "connect",
]
