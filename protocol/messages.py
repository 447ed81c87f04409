"""The messages on the bus. `topics.py` says which topic carries each."""

from typing import Annotated, Literal

from msgspec import Meta

from ._cameras import CameraKey, CameraTrack
from .changes import Change
from .commands import Command, Propose
from .limits import MAX_STROKES
from .values import AgentId, Camera, Count, Event, Name, Point, Real, Tool, Wire

REPLAY = "replay"  # the sender of the commands that play again after a restart
SCRIPT = "script"  # the sender of a scene's script steps; a step's number is its place, from 1
Breaks = Annotated[list[Count], Meta(max_length=MAX_STROKES)]  # the points that begin later strokes


class Probe(Wire, frozen=True):
    """Sent until it comes back, which shows that the hub passes this peer's traffic."""

    sender: Name


class Health(Wire, frozen=True):
    """A heartbeat from a service's working loop."""

    sender: Name
    role: Name
    pid: Count
    status: Literal["compiling", "starting", "ready"]
    remote: bool = False  # it joined by the join file, and is no child of the launcher


class Inquiry(Wire, frozen=True):
    """Asks the launcher for a `Status`."""

    sender: Name


class ServiceStatus(Wire, frozen=True):
    """One process of the stack."""

    name: Name
    pid: Count
    alive: bool
    restarts: Count
    remote: bool
    status: str = ""  # its latest heartbeat's, or "silent", or "restarting"
    active: bool = True  # false for a planner that stands by


class Status(Wire, frozen=True):
    """How the stack is doing."""

    t: Real  # simulated seconds
    services: list[ServiceStatus]
    dropped: dict[str, int] = {}  # guests' messages that the hub did not pass on, by cause


class PenSample(Wire, frozen=True):
    """One reading of any pen or mouse, in the camera's pixels and the source's own seconds."""

    x: Real
    y: Real
    seconds: Annotated[float, Meta(ge=0, le=1e12)]
    contact: bool
    hover: bool = True  # in range of the surface
    pressure: Annotated[float, Meta(ge=0, le=1)] = 0.5
    tilt_degrees: Point = (0.0, 0.0)
    barrel: tuple[bool, bool] = (False, False)  # the first, with contact, is a right click
    eraser: bool = False


class Pen(Wire, frozen=True):
    """Samples from one source, all taken under one camera."""

    source: Name
    camera: Camera
    samples: list[PenSample]
    tool: Tool = Tool()
    cancel: bool = False  # forget the stroke under way


class Cue(Wire, frozen=True):
    """A script step that draws: points in cells, to be treated as a pen's seen from above."""

    number: Count
    points: bytes  # float32 (x, y)
    tool: Tool
    seconds: Real = 0.0  # how long the pen is held down
    tick: Count = 0
    breaks: Breaks = []


class Stroke(Wire, frozen=True):
    """A stroke so far, or a whole one. A whole one is repeated until the journal has it."""

    sender: Name
    number: Count  # counts the sender's whole strokes, from 1
    source: Name
    pixels: bytes  # float32 (x, y)
    cameras: list[tuple[Count, Camera]]  # each with the first point that was drawn under it
    tool: Tool = Tool()
    seconds: Real = 0.0  # from pen-down to the last sample
    secondary: bool = False  # a right click
    whole: bool = True
    began_seconds: float = 0.0  # on the source's clock; it tells one stroke from the next
    tick: Count | None = None  # when a scripted stroke is drawn; any other is drawn now
    breaks: Breaks = []


class Drawing(Wire, frozen=True):
    """Strokes that another service is to read. It answers as `sketch` answers a `Stroke`."""

    sender: Name
    number: Count
    source: Name
    ground: list[bytes]  # float32 (x, y) in cells, for each stroke
    screen: list[bytes]  # the same points in pixels
    tool: Tool
    yaw_degrees: Real = 0.0  # of the camera
    whole: bool = True
    tick: Count | None = None
    camera: Camera | None = None  # that `screen` is seen by
    began_tick: Real | None = None  # at pen-down


class Summon(Wire, frozen=True):
    """Asks the launcher for a service that starts when first needed."""

    role: Name


class Preview(Wire, frozen=True):
    """What the stroke under way would do if it ended now."""

    source: Name
    number: Count
    gesture: Name
    agents: list[AgentId]  # the selection afterwards
    places: bytes = b""  # int32 (x, y, role) of a formation
    words: str = ""  # said in place of the gesture's name


class Treated(Wire, frozen=True):
    """The stages of the latest drawn route, for the debug view."""

    stages: list[tuple[Name, bytes]]  # each with its float32 (x, y) points, in order


class Save(Wire, frozen=True):
    """Asks the launcher to save the shot."""

    sender: Name
    path: str = ""  # from now on, in place of where it would have gone


class Open(Wire, frozen=True):
    """Asks the launcher to end this run, and to begin one on another scene or map."""

    sender: Name
    path: str
    empty: bool = False  # a map gets no agents


class Retake(Wire, frozen=True):
    """Asks `director` to play a shot to its end. It is repeated until the take is there."""

    sender: Name
    revision: Count
    script: bytes | None  # as in `Revise`; with none, all that the run has done or has to do
    last_order: Count = 0  # the take's orders have later ids
    least_ticks: Count = 0


class Taken(Wire, frozen=True):
    """How far a take has got."""

    receiver: Name
    revision: Count
    seconds: Real = 0.0
    file: str = ""  # once it is whole
    failure: str = ""


class Offer(Wire, frozen=True):
    """Unsaved work of an earlier run, which the launcher can open in place of this one."""

    about: str  # in words; empty once it has been answered


class Reply(Wire, frozen=True):
    """Takes up the `Offer`, or declines it."""

    sender: Name
    take: bool


class Export(Wire, frozen=True):
    """Asks the launcher to write the run so far in one of `export`'s formats, to a new file."""

    sender: Name
    format: Name  # or "cancel", which stops the exports under way
    camera: str = ""  # the name of the one to film with
    view: CameraKey | None = None  # with no camera, a video has this view
    clean: bool = False
    walk: bool = False
    take: bool = False  # the time line's latest take, in place of the run so far
    cameras: list[CameraTrack] = []  # of that take
    from_seconds: Real = 0.0
    until_seconds: Real | None = None


class Exporting(Wire, frozen=True):
    """How far an export has got."""

    name: str  # of the file; empty once it is over
    share: Real = 0.0


class Submit(Wire, frozen=True):
    """A command, repeated until the journal has it. A sender has one under way at a time."""

    sender: Name
    number: Count  # rises with each command of this sender; repeats are passed over
    command: Command | None
    gesture: str = ""  # the gesture that it came from
    notices: list[Event] = []
    person: Count = 0  # who gives it, as in `Tool`

    @property
    def is_proposal(self) -> bool:
        return isinstance(self.command, Propose)


class Entry(Wire, frozen=True):
    """One line of the journal, and the acknowledgement of its `submit`."""

    sequence: Count
    tick: Count
    submit: Submit | None = None  # none where time alone changed something
    refusal: str = ""
    changes: list[Change] = []
    events: list[Event] = []


class Clock(Wire, frozen=True):
    """The time now, and the journal's length, by which a reader notices a lost entry."""

    sequence: Count
    ticks: Real  # with the fraction
    rate: Real  # simulated seconds in a second; 0 while the clock stands or is stepped
    stepped: bool = False
    waiting_for: list[Name] = []  # roles that are not ready yet
    finished: bool = False
    planner: str = ""  # the remote planner that is to plan; empty for the launcher's own
    external: bool = False  # a client drives it, with `pace`
    stepping: bool = False  # the external clock has not yet finished its step
    playhead: tuple[Real, Real] | None = None  # in a replay: ticks played, and ticks in all


class Digest(Wire, frozen=True):
    """The hash of the simulation's state at this journal position, for `log verify`."""

    sequence: Count
    digest: Name


class Turn(Wire, frozen=True):
    """On the stepped clock: this service may answer this journal position, once."""

    sequence: Count
    tick: Count
    role: Name = "planner"
    budget: Count | None = None  # the most work that the planner may do in this tick
    to_the_end: bool = False  # it is to plan every order as far as it goes, and not just ahead


class Done(Wire, frozen=True):
    """This service has nothing to do at this journal position."""

    sequence: Count
    role: Name = "planner"
    wake_tick: Count | None = None  # it wants another turn then, even if nothing has happened


class Work(Wire, frozen=True):
    """What a planner chose by the wall clock for one batch, so that it can be planned again."""

    sender: Name
    sequence: Count
    fresh: bool  # it forgot what it had worked out before
    start_tick: Count | None = None  # none where it only laid out a course
    budget: Count = 0
    ahead_tick: Count = 0  # if it planned ahead of time, for this tick


class Seek(Wire, frozen=True):
    """Moves a replay to this many ticks from its beginning."""

    ticks: Real


class SnapshotRequest(Wire, frozen=True):
    """Asks for the whole state. The terrain is left out if the asker has it."""

    sender: Name
    terrain_hash: str = ""
    after: Count | None = (
        None  # the asker's position; recent entries come again in place of a state
    )
    opening: bool = False  # a recorder wants an `Opening`, not a `Snapshot`


class SnapshotChunk(Wire, frozen=True):
    """Joined in order, the chunks are the msgpack of a `Snapshot`."""

    receiver: Name
    sequence: Count
    index: Count
    count: Count
    data: bytes


Message = (
    Probe
    | Health
    | Inquiry
    | Status
    | Pen
    | Cue
    | Stroke
    | Drawing
    | Summon
    | Preview
    | Treated
    | Save
    | Open
    | Retake
    | Taken
    | Exporting
    | Offer
    | Reply
    | Export
    | Submit
    | Entry
    | Clock
    | Turn
    | Done
    | Digest
    | Work
    | Seek
    | SnapshotRequest
    | SnapshotChunk
)
