"""Changes: what the simulation made of a command. Replicas apply them and need no rules."""

from typing import Literal

from .errands import Errands
from .props import Prop
from .values import Count, Document, Fence, Name, Order, Point, Wire

Column = Literal[
    "kind",
    "selected",
    "order",
    "phase",
    "home_x",
    "home_y",
    "earliest",
    "told",
    "team",
    "hold",
    "speed",
    "facing",
]


class _Change(Wire, frozen=True, tag=str.lower):
    pass


class Born(_Change, frozen=True):
    """New agents, at rest."""

    agents: bytes  # int32 (id, kind, x, y, z)


class Died(_Change, frozen=True):
    """These agents are gone."""

    agents: bytes  # int32


class Updated(_Change, frozen=True):
    """New values in one column of the agent table."""

    column: Column
    agents: bytes  # int32
    values: bytes  # int32: one for each agent, or one for all


class Cut(_Change, frozen=True):
    """Each agent loses the steps that depart at or after its tick."""

    agents: bytes  # int32
    ticks: bytes  # int32


class Extended(_Change, frozen=True):
    """The entry's `propose` command was accepted: its steps join the plans."""


class Rebased(_Change, frozen=True):
    """Every step that these agents have left now stands for this progress along their route."""

    agents: bytes  # int32
    progress: bytes  # int32


class Ordered(_Change, frozen=True):
    """A new order. An order is forgotten when an entry leaves no agent with it."""

    order: Order


class Written(_Change, frozen=True):
    """A document was stored."""

    document: Document


class Noted(_Change, frozen=True):
    """The documents of the entry's `act`, or of the act in its `store`, were stored."""


class Dropped(_Change, frozen=True):
    """These documents are gone."""

    keys: list[Name]


class Sent(_Change, frozen=True):
    """Errands for the planner. An agent has one at most, until a proposal ends it."""

    errands: Errands


class Steered(_Change, frozen=True):
    """The agent is steered, until it is recalled."""

    agent: Count
    backwards: bool


class Driven(_Change, frozen=True):
    """The agent, which is steered, has this velocity from this tick on, until it is recalled."""

    agent: Count
    velocity: Point
    tick: Count
    at: Point  # where its body is then: the footprint's top left


class Queued(_Change, frozen=True):
    """The order joins the end of these agents' queues."""

    agents: bytes  # int32
    order: Order


class Dequeued(_Change, frozen=True):
    """These agents' queues lose their first order, or all."""

    agents: bytes  # int32
    only_first: bool = False


class Recalled(_Change, frozen=True):
    """These agents have no errand, and are not steered or driven."""

    agents: bytes  # int32


class Furnished(_Change, frozen=True):
    """Props were placed or taken away. If any was solid, all barred moves open again."""

    placed: list[Prop] = []
    removed: list[Count] = []


class Posed(_Change, frozen=True):
    """These agents' tracks in the entry's `pose` command replace their keys from there on.

    A cut drops the keys after the plan's new end, and an extension those after it departs.
    """

    agents: bytes  # int32


class Barred(_Change, frozen=True):
    """Humanoids may not make these moves, in either direction."""

    moves: bytes  # int32 (x, y, x, y)


class Edited(_Change, frozen=True):
    """Cells were closed or opened."""

    cells: bytes  # int32 (x, y)
    closed: bool
    restored: bool = False  # they are as on the map again


class Fenced(_Change, frozen=True):
    """A fence went up."""

    fence: Fence


class Lifted(_Change, frozen=True):
    """A fence came down."""

    fence: Count


class Grouped(_Change, frozen=True):
    """A numbered group was stored."""

    number: Count
    agents: list[Count]


class Person(_Change, frozen=True):
    """What someone at a page has besides a selection. With nothing, the person is forgotten."""

    number: Count
    groups: list[Grouped] = []
    undoable: Count = 0
    redoable: Count = 0


class Restarted(_Change, frozen=True):
    """Time is zero again."""

    snapshot: bytes  # the msgpack of a `Snapshot` without its terrain


class Controls(_Change, frozen=True):
    """What the buttons show: the clock's setting, and how much there is to undo and redo."""

    paused: bool = False
    speed: float = 1.0
    undoable: Count = 0
    redoable: Count = 0
    finished: bool = False


Change = (
    Born
    | Died
    | Updated
    | Cut
    | Extended
    | Rebased
    | Ordered
    | Written
    | Noted
    | Dropped
    | Sent
    | Steered
    | Driven
    | Queued
    | Dequeued
    | Recalled
    | Furnished
    | Posed
    | Barred
    | Edited
    | Fenced
    | Lifted
    | Grouped
    | Person
    | Restarted
    | Controls
)
