"""Sketchpath's public package: the client, the messages, the state and the scene format."""

from .client import Client, connect
from .errors import BadInput, JobFailed

__all__ = ["BadInput", "Client", "JobFailed", "connect"]
