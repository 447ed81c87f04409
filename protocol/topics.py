"""The topic table: the one list of what travels on the bus."""

from dataclasses import dataclass

from . import messages


@dataclass(frozen=True)
class Topic:
    name: str
    message: type[messages.Message]
    sender: str
    rate: str


TOPICS = (
    Topic("probe", messages.Probe, "everyone", "while joining"),
    Topic("health", messages.Health, "every service", "2 a second"),
    Topic("pen", messages.Pen, "viewer", "each frame in which the pen draws"),
    Topic("cue", messages.Cue, "simulation", "each script step that draws"),
    Topic("stroke", messages.Stroke, "input", "up to 12 a second while drawing"),
    Topic("preview", messages.Preview, "sketch", "each unfinished stroke"),
    Topic("treated", messages.Treated, "sketch", "each drawn route"),
    Topic("save", messages.Save, "viewer, input", "each press of Save"),
    Topic("submit", messages.Submit, "sketch, planner, viewer, clients", "each command"),
    Topic("journal", messages.Entry, "simulation", "each change"),
    Topic("clock", messages.Clock, "simulation", "10 a second"),
    Topic("turn", messages.Turn, "simulation", "stepped clock only"),
    Topic("done", messages.Done, "planner", "stepped clock only"),
    Topic("request", messages.SnapshotRequest, "any reader", "on joining, or after a gap"),
    Topic("snapshot", messages.SnapshotChunk, "simulation", "each request"),
)
BY_NAME = {topic.name: topic for topic in TOPICS}
BY_MESSAGE = {topic.message: topic for topic in TOPICS}
