"""What the window knows and what the user has set, shared by its controls and its display."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol._cameras import CameraTrack
from sketchpath.protocol.changes import Controls
from sketchpath.protocol.commands import Command
from sketchpath.protocol.messages import Message
from sketchpath.protocol.replica import Replica
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Mode, Staging, Tool
from sketchpath.services.common.documents.just_taught import JustTaught
from sketchpath.services.common.runtime.notices import Notices
from sketchpath.services.common.strokes.others_ink import OthersInk
from sketchpath.services.common.tools.buttons import Brush as Brush
from sketchpath.services.common.tools.rows import Drawer
from sketchpath.services.viewer.input.orbit import OrbitCamera

if TYPE_CHECKING:
    from sketchpath.services.viewer.features.timeline.editor import ShotEditor

DebugLayer = Literal["heights", "occupied", "stages", "reserved"]


@dataclass
class ToolSettings:
    mode: Mode = "path"
    brush: Brush | None = None  # takes the pen in place of the mode
    add: bool = False
    scatter_count: int = 25
    kind: str = ""  # of the agents that are added
    lookahead_cells: float = Tool().lookahead_cells
    staging: Staging = field(default_factory=Staging)
    detail: float = Tool().detail
    close: bool = False
    save_as: str | None = None  # the next drawing is kept as this template
    is_name_typed: bool = False
    last_saved: str = ""
    storing: bool = False  # the next group number stores the selection
    card: bool = False
    drawers: set[Drawer] = field(default_factory=set)  # the open row, and perhaps "debug"
    debug_layers: set[DebugLayer] = field(default_factory=lambda: {"occupied", "stages"})
    reserved_ahead_seconds: float = 1.0

    def shows(self, layer: DebugLayer) -> bool:
        return "debug" in self.drawers and layer in self.debug_layers


class Session:
    """Exists from the first snapshot on. `now` is the wall clock, set before each call in."""

    def __init__(self, replica: Replica[State], size: tuple[int, int], now: float) -> None:
        self.replica, self.now = replica, now
        self.editor: ShotEditor | None = None  # while the time line is open
        self.settings, self.notices = ToolSettings(), Notices()
        self.outbox: list[Message] = []
        self.others_ink, self.taught = OthersInk(), JustTaught(self.state)
        self.shift_held = self.is_pen_busy = False
        self.has_drawn = False  # until then the scene's own hint shows
        self.camera = ""  # the name of the one that is looked through
        self.offer = ""  # the unsaved work that the user is being asked about
        self.highest_id = 0  # of any agent seen, so that a new one never takes a dead one's id
        self.rig = OrbitCamera(Terrain.from_data(self.state.terrain), size)
        self.rig.open_on(self.state.positions(self.ticks))

    @property
    def state(self) -> State:
        assert self.replica.state is not None
        return self.editor.state if self.editor else self.replica.state

    @property
    def cameras(self) -> list[CameraTrack]:
        return self.editor.shot.cameras if self.editor else self.state.cameras

    def submit(self, command: Command) -> None:
        """At the moment that is shown."""
        if self.editor:
            self.editor.hold()
        self.replica.submit(command)

    @property
    def controls(self) -> Controls:
        return self.state.controls

    @property
    def ticks(self) -> float:
        return self.editor.ticks if self.editor else self.replica.ticks(self.now)

    @property
    def tool(self) -> Tool:
        settings = self.settings
        add = settings.add or self.shift_held
        name = (settings.save_as or "").strip() if settings.mode == "template" else ""
        shaping = settings.detail, settings.close, name or None
        return Tool(settings.mode, add, settings.lookahead_cells, settings.staging, *shaping)
