"""Commands: everything that can be asked of the simulation."""

from typing import Annotated

from msgspec import Meta

from .errands import Errands
from .props import Prop
from .values import (
    Agent,
    AgentId,
    Cell,
    Count,
    Document,
    Event,
    Marks,
    Name,
    Placement,
    Point,
    Reach,
    Real,
    Speed,
    Staging,
    Team,
    Wire,
)


class _Command(Wire, frozen=True, tag=str.lower):
    pass


class Select(_Command, frozen=True):
    """Make these agents the sender's selection. They leave any other person's."""

    agents: list[AgentId]


class Assignment(Wire, frozen=True):
    """One order for some agents. Give `route` or `area`; one route point means "go there"."""

    agents: list[AgentId]
    route: bytes = b""  # float32 (x, y), any distance apart
    area: bytes = b""  # int32 (x, y)
    remainder: bytes = b""
    staging: Staging = Staging()
    # Agents whose present route has the same first so many points keep their progress along it.
    shared_points: Count = 0
    # An order already under way: int32 (agent, progress, ticks still to wait, 1 if it has arrived).
    resume: bytes = b""
    placement: Placement | None = None  # with this, neither a route nor an area is needed
    document: str = ""
    speed: Speed | None = None  # nobody walks faster
    marks: Marks = ()
    leader: AgentId | None = None  # nor with this: they follow that agent
    within: Reach = 1.5
    heading: Real | None = None  # the way to face at the end, in degrees from +x towards +y
    queue: bool = False  # each agent begins it when its earlier orders are done


class Assign(_Command, frozen=True):
    """Give orders. They take effect at once, and are undone together."""

    assignments: list[Assignment]
    documents: list[Document] = []  # stored with them
    # From a document's owner that acts unasked: the latest order that it has seen. It is refused
    # if an agent has a later one. It is not undone or replayed, since the owner would act again.
    follows: Count | None = None


class Stop(_Command, frozen=True):
    """These agents drop their orders and come to rest."""

    agents: list[AgentId]


class Spawn(_Command, frozen=True):
    """Add agents, all or none."""

    agents: list[Agent]
    near: bool = False  # each takes the free cell that is nearest to its own


class Set(_Command, frozen=True):
    """Change these agents at once. They keep their orders."""

    agents: list[AgentId]
    speed: Speed | None = None
    team: Team | None = None
    hold: bool | None = None


class Teleport(_Command, frozen=True):
    """The agent drops its orders, and is at once on the free cell nearest to this one."""

    agent: AgentId
    to: Cell


class Drive(_Command, frozen=True):
    """The agent drops its orders and keeps this velocity, as far as it can."""

    agent: AgentId
    velocity: Point
    backwards: bool = False


class Remove(_Command, frozen=True):
    """These agents die."""

    agents: list[AgentId]
    dropped: list[Name] = []  # the keys of documents that go with them


class Block(_Command, frozen=True):
    """Close cells, or open them. An occupied cell closes once its agent has left."""

    cells: bytes  # int32 (x, y)
    closed: bool = True


class Enclose(_Command, frozen=True):
    """Put up a fence. Agents caught on its cells walk out."""

    cells: bytes  # int32 (x, y)
    outline: bytes = b""  # float32 (x, y)
    closed: bool = True


class Lift(_Command, frozen=True):
    """Take these fences away."""

    fences: list[Count]


class Place(_Command, frozen=True):
    """Add props, all or none."""

    props: list[Prop]


class Unplace(_Command, frozen=True):
    """Take these props away."""

    props: list[Count]
    dropped: list[Name] = []  # as in `Remove`


class Steer(_Command, frozen=True):
    """The agent drops its order and walks these neighbouring cells. With none, it stops."""

    agent: AgentId
    cells: bytes = b""  # int32 (x, y)
    backwards: bool = False


class Act(_Command, frozen=True):
    """What the `behaviour` service does of its own accord. It is not undone or replayed.

    Errands are passed over for agents under an unfinished order, unless they are scouts on it.
    """

    errands: Errands = Errands()
    documents: list[Document] = []
    dropped: list[Name] = []  # the keys of documents
    destroyed: list[AgentId] = []
    consumed: list[Count] = []  # props
    arrived: list[AgentId] = []  # scouts whose order ends where their plan does
    stuck: list[AgentId] = []  # scouts that give up
    reports: list[Event] = []
    follows: Count | None = None  # the latest order that it has seen; later ones are left alone
    seen: tuple[Count, Count] | None = None  # for a rerun: the journal position, and the tick
    fed: list[Cell] = []  # each gets food


class Store(_Command, frozen=True):
    """Replace the scene's `behaviours` or `waypoints`. Undo leaves what the act did."""

    documents: list[Document]
    act: Act | None = None


class Pose(_Command, frozen=True):
    """The `avatar` service's answer to humanoids' plans. Rows for changed plans are passed over.

    A step is named by the tick at which it departs, and the plan is cut before it.
    """

    tracks: bytes = b""  # int32 (agent, its plan's revision, number of key frames)
    keys: bytes = b""  # float64 (tick, heading, waist 2, left arm 4, right arm 4)
    # int32 (agent, revision, step): no pose fits. Humanoids go round; a steered one only halts.
    barred: bytes = b""
    closed: bytes = b""  # int32 (x, y, x, y): more moves between neighbours that no pose fits
    held: bytes = b""  # int32 (agent, revision, step, ticks to stand there first)
    reports: list[Event] = []
    # For a rerun: the journal position, the tick, and the first tick that could still be changed.
    seen: tuple[Count, Count, Count] | None = None


class Undo(_Command, frozen=True):
    """Take back the sender's latest action. Only a person's spawn, remove and block count."""


class Redo(_Command, frozen=True):
    """Do again what was taken back."""


class Group(_Command, frozen=True):
    """Store the selection under a number, or select what is stored there."""

    number: Annotated[int, Meta(ge=0, le=9)]
    store: bool = False


class Pace(_Command, frozen=True):
    """Set the live clock. While it is paused, `step_ticks` moves it on by that much."""

    paused: bool = False
    speed: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    step_ticks: Annotated[int, Meta(ge=0, le=2**20)] = 0


class Restart(_Command, frozen=True):
    """Go back to time zero, and give every command again at the time that it was given.

    A clock that is paused stays paused.
    """


class Revise(_Command, frozen=True):
    """From the window's time line: this script replaces all commands, given or still to come.

    The run goes to one of its moments, and pauses. No guest may send it.
    """

    script: bytes  # the msgpack of the steps, in order of time, none of them a stroke
    moment: bytes  # the msgpack of a `Snapshot` without its terrain


class Finish(_Command, frozen=True):
    """End the run."""


class Propose(_Command, frozen=True):
    """The planner's batch of plan extensions, accepted whole or not at all."""

    extensions: bytes  # int32 (agent, its plan's revision, outcome, number of steps)
    steps: bytes  # int32 (depart, arrive, x, y, z, progress), one agent after another
    reports: list[Event] = []
    aims: bytes = b""  # int8 (x, y) in 160ths of a cell, for each step or for none
    cuts: bytes = b""  # int32: afterwards these agents' plans are cut, to be planned again


Command = (
    Select
    | Assign
    | Stop
    | Spawn
    | Remove
    | Block
    | Enclose
    | Lift
    | Place
    | Unplace
    | Steer
    | Set
    | Teleport
    | Drive
    | Act
    | Store
    | Pose
    | Undo
    | Redo
    | Group
    | Pace
    | Restart
    | Revise
    | Finish
    | Propose
)


def is_unasked(command: Command) -> bool:
    """Whether a service gave it of its own accord. Its refusal is then a matter of course."""
    unasked = isinstance(command, Assign) and command.follows is not None
    return unasked or isinstance(command, Propose | Act | Pose)


def as_asked(command: Command) -> Command:
    """Without what a service added for the moment: this is what is replayed and saved."""
    return Store(command.documents) if isinstance(command, Store) else command


LATE = "a step starts in the past"  # the refusal that tells a planner to allow more time

# Columns of `Propose.extensions`.
AGENT, REVISION, OUTCOME, STEP_COUNT = range(4)
# Outcomes: what the agent has achieved at the end of the extension.
UNDER_WAY = 0  # its order is unfinished
ASIDE = 1  # nothing changes: it makes way, or returns to its home
SETTLED = 2  # this is its new home, and the end of its order
SHORT = 3  # this is as near as it can get
ERRAND = 4  # this is its new home, and the end of its errand; its order is as it was
