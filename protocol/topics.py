"""The topic table: the one list of what travels on the bus."""

from dataclasses import dataclass

from . import messages


@dataclass(frozen=True)
class Topic:
    name: str  # never the beginning of another: a subscription matches by prefix
    message: type[messages.Message]
    sender: str
    rate: str
    guest_rate: int = 0  # how many a second the holder of a join file may send


TOPICS = (
    Topic("probe", messages.Probe, "everyone", "while joining", 500),
    Topic("health", messages.Health, "every service", "2 a second", 100),
    Topic("inquiry", messages.Inquiry, "`status`", "until answered", 50),
    Topic("status", messages.Status, "launcher", "each inquiry"),
    Topic("pen", messages.Pen, "viewer", "each frame in which the pen draws", 500),
    Topic("cue", messages.Cue, "simulation", "each script step that draws"),
    Topic("stroke", messages.Stroke, "input, clients", "up to 12 a second while drawing", 30),
    Topic(
        "drawing", messages.Drawing, "sketch", "each stroke in a mode that another service reads"
    ),
    Topic(
        "summon",
        messages.Summon,
        "sketch, viewer, input, simulation",
        "while a service is needed",
        5,
    ),
    Topic("preview", messages.Preview, "sketch, formation, behaviour", "each unfinished stroke"),
    Topic("treated", messages.Treated, "sketch", "each drawn route"),
    Topic("save", messages.Save, "viewer, input", "each press of Save"),
    Topic("open", messages.Open, "viewer", "each choice in the File menu"),
    Topic("retake", messages.Retake, "viewer", "4 a second, after each change on the time line"),
    Topic("taken", messages.Taken, "director", "each request, and at a take's end"),
    Topic("progress", messages.Exporting, "launcher", "5 a second or more, during an export"),
    Topic("offer", messages.Offer, "launcher", "2 a second, if there was unsaved work"),
    Topic("reply", messages.Reply, "viewer, input", "each tap on the offer"),
    Topic("export", messages.Export, "viewer", "each press of an Export button"),
    Topic("submit", messages.Submit, "sketch, planner, viewer, clients", "each command", 200),
    Topic("journal", messages.Entry, "simulation", "each change"),
    Topic("clock", messages.Clock, "simulation", "10 a second"),
    Topic("digest", messages.Digest, "simulation", "each checkpoint, and at the end"),
    Topic("turn", messages.Turn, "simulation", "stepped and external clocks"),
    Topic("done", messages.Done, "services that take turns", "each turn", 5000),
    Topic("work", messages.Work, "planner", "each batch", 5000),
    Topic("request", messages.SnapshotRequest, "any reader", "on joining, or after a gap", 5),
    Topic("snapshot", messages.SnapshotChunk, "simulation", "each request"),
    Topic("seek", messages.Seek, "viewer", "each move of a replay's scrubber"),
)
BY_NAME = {topic.name: topic for topic in TOPICS}
BY_MESSAGE = {topic.message: topic for topic in TOPICS}
