"""Sketchpath's public package: the client, the messages, the state and the scene format."""

from .client import Client, Happening, Waypoint, connect
from .errors import BadInput, JobFailed
from .values import Staging

__all__ = ["BadInput", "Client", "Happening", "JobFailed", "Staging", "Waypoint", "connect"]
