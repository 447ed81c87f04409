"""The values that messages, scenes and the state share.

Positions are in cells: x is the column, y the row, (0, 0) the centre of the top left cell, z up.
Fields of type `bytes` are little-endian arrays, packed by `arrays.py`.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from . import limits

TICKS_PER_SECOND = 40

Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
AgentId = Annotated[int, Meta(ge=0, le=limits.MAX_AGENT_ID)]
Name = Annotated[str, Meta(min_length=1, max_length=64)]
Real = Annotated[float, Meta(ge=-1e9, le=1e9)]
Extent = Annotated[float, Meta(gt=0, le=1e9)]
Seconds = Annotated[float, Meta(ge=0, le=limits.MAX_SECONDS)]
Index = Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)]
Point = tuple[Real, Real]
Cell = tuple[Index, Index]
Team = Annotated[int, Meta(ge=0, le=limits.MAX_TEAM)]
Factor = Annotated[float, Meta(ge=0.05, le=10)]
Speed = Annotated[float, Meta(ge=limits.MIN_SPEED, le=limits.MAX_SPEED)]  # in cells a second
Moves = Literal["walk", "fly", "swim"]
Motion = Literal["natural", "grid"]  # what is shown: smooth bodies, or the plan itself
Reach = Annotated[float, Meta(ge=1, le=limits.MAX_MAP_SIDE_CELLS)]
Build = Literal["figure", "humanoid", "pigeon", "dog", "fish"]
Navigation = Literal[
    "straight",
    "straight-4",
    "bresenham",
    "avoid",
    "avoid-random",
    "trace",
    "terrain",
    "breadcrumbs",
    "waypoints",
    "astar",
    "astar-waypoints",
    "explore",
]
Mode = Literal["path", "fence", "area", "line", "shape", "template", "behaviour", "waypoints"]
BEHAVIOUR_MODES = ("behaviour", "waypoints")  # the `behaviour` service reads their strokes
FORMATION_MODES = ("line", "shape", "template")
MANY_STROKE_MODES = ("shape", "template")
DRAWING_SECONDS = 1.0  # in those, a lift of the pen this long ends the drawing
OUTLINE, INSIDE = range(2)  # the roles in a formation


class Value(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of what users write in files: a mistyped key is an error."""


class Wire(msgspec.Struct, frozen=True):
    """The base of what only programs write: keys added by a later release are passed over."""


class TerrainFactors(Value, frozen=True):
    """On each surface a kind's speed is multiplied by this."""

    grass: Factor = 1.0
    road: Factor = 1.0
    sand: Factor = 1.0
    bridge: Factor = 1.0
    water: Factor = 1.0


class Kind(Value, frozen=True):
    """What agents of one sort have in common. Speed is in cells a second, size in cells a side."""

    speed: Annotated[float, Meta(ge=limits.MIN_SPEED, le=limits.MAX_SPEED)] = 4.0
    size: Annotated[int, Meta(ge=1, le=limits.MAX_AGENT_SIZE_CELLS)] = 1
    moves: Moves = "walk"
    role: Literal["outline", "inside"] | None = None  # where it likes to stand in a formation
    body: Build = "figure"  # how it looks; a humanoid's body also avoids props
    navigation: Navigation | None = None  # with one, it is a scout and finds its own way
    sight: Annotated[float, Meta(ge=1.5, le=64)] = 1.5  # how far a scout sees
    colour: Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$", max_length=7)] | None = None
    terrain: TerrainFactors = TerrainFactors()

    def __post_init__(self) -> None:
        if self.body == "humanoid" and (self.size, self.moves) != (1, "walk"):
            raise ValueError("a humanoid has size 1, and walks")


class Agent(Value, frozen=True):
    """An agent as it is placed: `at` is the top left cell of its footprint."""

    id: AgentId
    at: Cell
    kind: Name | None = None
    team: Team = 0  # it makes way only for its own team
    speed: Speed | None = None  # in place of its kind's
    hold: bool = False  # it makes way for nobody


class Staging(Value, frozen=True):
    """How a group carries out an order. Times are in seconds."""

    delay: Annotated[float, Meta(ge=0, le=86_400)] = 0.0  # nobody sets off before this
    stagger: Annotated[float, Meta(ge=0, le=86_400)] = 0.0  # each waits up to this much longer
    speed_variation: Annotated[float, Meta(ge=0, le=0.9)] = 0.0  # each is up to this share slower
    keep_together: bool = False  # all walk at the pace of the slowest
    keep_spread: bool = False  # a wide crowd walks in parallel lanes
    patrol: bool = False  # the route repeats


class Mark(Value, frozen=True):
    """The first of a group passes this point of its route at `t`, in seconds of the run."""

    at: Point
    t: Seconds


Marks = Annotated[tuple[Mark, ...], Meta(max_length=limits.MAX_MARKS)]


class Document(Wire, frozen=True):
    """What one service knows beyond the state. If orders name it, it goes with the last one."""

    key: Name
    owner: Name  # a service's role
    version: Count
    body: bytes  # JSON, by custom; only its owner reads it


class Placement(Wire, frozen=True):
    """A place for each agent of an order. With no places yet, the order waits for them."""

    places: bytes = b""  # int32 (agent, x, y, role)
    # With a route, the agents march. Each keeps its offset from the centre, turned to the heading.
    ranks: bytes = b""  # int32 (x, y), for each row of `places`
    facing: Real = 0.0  # the heading at which the offsets are as given, in radians from +x to +y


class Order(Wire, frozen=True):
    """Where a group is to go: along `route`, else into `area`, else just off forbidden ground."""

    id: Count
    group: Count  # shared by the orders that editing made of one order
    route: bytes = b""  # float32 (x, y), no more than a cell apart
    area: bytes = b""  # int32 (x, y)
    remainder: bytes = b""  # float32 (x, y): the dimmed part beyond a deleted stretch
    staging: Staging = Staging()
    ground_version: Count = 0  # the ground that it was given on
    placement: Placement | None = None  # in place of an area, or of the route's end
    document: str = ""  # the key of the one that it belongs to
    given_tick: Count = 0  # when its group was first given it; this seeds its staging
    person: Count = 0  # who gave it
    speed: Speed | None = None  # nobody walks faster
    marks: Marks = ()  # those that are still to be passed, in order of time
    pace: Speed | None = None  # the lower speed that the next mark needs
    paced_tick: Count | None = None  # when that was worked out
    leader: AgentId | None = None  # in place of all those: the agent to keep near
    within: Reach = 1.5  # how near, in cells between the footprints' nearest cells
    heading: Real | None = None  # the way to face at the end, in degrees from +x towards +y
    ticket: Count = 0  # the number by which events name it; all orders of one command share it


class Fence(Wire, frozen=True):
    """Cells that nobody may enter."""

    id: Count
    cells: bytes  # int32 (x, y)
    outline: bytes  # float32 (x, y), as drawn
    closed: bool


class Event(Wire, frozen=True):
    """Something the user is told: gesture, arrived, in_range, removed, stuck, rerouted, notice."""

    event: Name
    agents: list[AgentId] = []
    gesture: str = ""
    reason: str = ""
    at: Point | None = None
    person: Count = 0  # the only one whom it concerns, if not 0
    order: Count = 0  # the ticket of the order that it is about
    code: str = ""  # the reason, for a program to compare


class Camera(Wire, frozen=True):
    """Looks at (x, y, z) from `distance` cells away; pixels count from the window's top left.

    At yaw 0 it looks towards -y with +x to the right; pitch 90 looks straight down. With a field
    of view of 0 it is orthographic, and `distance` is the window's height in cells.
    """

    x: Real
    y: Real
    z: Real
    distance: Annotated[float, Meta(ge=0.01, le=1e6)]
    width_pixels: Annotated[float, Meta(ge=1, le=1e6)]
    height_pixels: Annotated[float, Meta(ge=1, le=1e6)]
    yaw_degrees: Real = 0.0
    pitch_degrees: Annotated[float, Meta(ge=-90, le=90)] = 90.0
    field_of_view_degrees: Annotated[float, Meta(ge=0, le=120)] = 0.0


class Tool(Wire, frozen=True):
    """The toolbar's settings for a stroke."""

    mode: Mode = "path"
    add: bool = False  # a tap adds to the selection or takes from it, and an order is queued
    lookahead_cells: Annotated[float, Meta(ge=0, le=200)] = 2.0
    staging: Staging = Staging()
    detail: Annotated[float, Meta(ge=0, le=1)] = 0.5  # of a shape: 0 very smooth, 1 as drawn
    close: bool = False  # join a shape's loose ends
    save_as: Name | None = None  # keep the drawing as this template, or as a child of it
    animation: Name | None = None  # the stroke drags this from the palette, to its last point
    icon: Name | None = None  # the stroke is drawn on the icon of the behaviour with this name
    cancel: bool = False  # the stroke only drops the sentence under way
    person: Count = 0  # who draws: 1 at the window, more at a page, 0 for a script or a client
    destroy: bool = False  # the stroke only says that the latest action destroys its target


class Units(Wire, frozen=True):
    """A map's own units and axes: the point `anchor`, given in cells, lies at `origin`."""

    name: Name = "cell"  # or "m", "px", "glest"
    cell_size: tuple[Extent, Extent] = (1.0, 1.0)  # along x and y; heights go by the first
    anchor: Point = (0.0, 0.0)
    origin: Point = (0.0, 0.0)
    y_up: bool = False  # y grows towards the first row
    yaw_radians: Real = 0.0  # of the rows, from +x towards +y


class TerrainData(Wire, frozen=True):
    """A map, row by row."""

    width: Annotated[int, Meta(ge=1, le=limits.MAX_MAP_SIDE_CELLS)]
    height: Annotated[int, Meta(ge=1, le=limits.MAX_MAP_SIDE_CELLS)]
    surface: bytes  # uint8: 0 grass, 1 road, 2 sand, 3 bridge, 4 water, 5 tree, 6 rock, 7 wall
    heights: bytes  # float32
    water_level: Real
    units: Units = Units()
