"""What a drawing in the `line`, `shape` or `template` mode comes to."""

import math
from dataclasses import dataclass

import numpy as np

from sketchpath.protocol.arrays import Floats, pack_ints, unpack_floats
from sketchpath.protocol.commands import Assign, Assignment
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.messages import Drawing, Preview, Submit
from sketchpath.protocol.values import INSIDE, Event, Placement
from sketchpath.services.common.world.ground import Ground
from sketchpath.services.formation import places, templates
from sketchpath.services.formation.document import OWNER, Formation, table_of
from sketchpath.services.formation.figure import DrawnFigure, diagonal_of, figure_of, line_of
from sketchpath.services.formation.library import Library
from sketchpath.services.formation.mending import with_bystanders
from sketchpath.services.formation.room import NoRoom
from sketchpath.services.formation.troop import Troop

LEAST_PIXELS = 8.0
MOST_PREVIEWED = 20_000
CRAMPED = "there is too little room for the shape; they stand as near to it as they can"
NOBODY = "select some agents first, in path mode"


class Pointless(Exception):
    """The drawing comes to nothing, for this reason."""


@dataclass(frozen=True)
class Reading:
    figure: DrawnFigure
    words: str = ""
    front: float | None = None
    fronts: int = 1


class Forming:
    def __init__(self, ground: Ground, library: Library, drawing: Drawing, tick: float) -> None:
        self._ground, self._library, self._drawing, self._tick = ground, library, drawing, tick
        self._tool, self._selection = (
            drawing.tool,
            ground.state.selection_of(drawing.tool.person).tolist(),
        )
        self._gesture = "line" if drawing.tool.mode == "line" else "formation"

    def preview(self) -> Preview:
        head = self._drawing.source, self._drawing.number
        try:
            reading, troop = self._read(), self._troop()
            layout, _ = self._lay_out(reading, troop)
        except (Pointless, NoRoom) as why:
            saving = self._tool.save_as and f"save as {self._tool.save_as}"
            return Preview(*head, "ignored", self._selection, words=saving or str(why))
        shown = np.column_stack([layout.cells, layout.roles])[:MOST_PREVIEWED]
        words = "too little room" if layout.is_cramped else reading.words
        return Preview(*head, self._gesture, self._selection, pack_ints(shown), words)

    def answer(self) -> Submit:
        head, said = (self._drawing.sender, self._drawing.number), list[str]()
        try:
            reading = self._read()
            said += [*self._library.complaints[:1], self._save() or reading.words]
            troop = self._troop()
            layout, behind = self._lay_out(reading, troop)
            command = self._orders(reading, troop, layout, behind)
        except (Pointless, NoRoom) as why:
            return Submit(*head, None, "ignored", _notices([*said, str(why)]), self._tool.person)
        notices = _notices(said + [CRAMPED] * layout.is_cramped)
        return Submit(*head, command, self._gesture, notices, self._tool.person)

    def _strokes(self, packed: list[bytes]) -> list[Floats]:
        return [unpack_floats(stroke, 2) for stroke in packed]

    def _read(self) -> Reading:
        ground, screen = self._strokes(self._drawing.ground), self._strokes(self._drawing.screen)
        terrain, tool = self._ground.terrain, self._tool
        if not any(terrain.contains(*np.rint(s).astype(np.int64).T).any() for s in ground):
            raise Pointless("the stroke is off the map")
        size = np.array([terrain.width, terrain.height])
        ground = [stroke.clip(-size, 2 * size) for stroke in ground]  # towards the horizon
        if diagonal_of(np.concatenate(screen)) <= LEAST_PIXELS:
            raise Pointless(f"draw a {'line' if tool.mode == 'line' else 'shape'}, not a dot")
        if tool.mode == "line":
            line = line_of(np.concatenate(ground), tool.detail)
            dx, dy = line[-1] - line[0]
            return Reading(DrawnFigure([line]), front=math.atan2(dx, -dy), fronts=2)
        if tool.mode == "shape" or tool.save_as:
            return Reading(figure_of(ground, tool.detail, tool.close))
        recall, yaw = self._library.recall(screen), math.radians(self._drawing.yaw_degrees)
        template, score = recall.template, f"{recall.score:.0%}"
        if not recall.is_good:
            raise Pointless(f"like no template; the nearest is {template.name}, at {score}")
        figure = figure_of(recall.laid_on(ground, yaw), tool.detail, tool.close)
        front = recall.turn + yaw - math.pi / 2 if template.fronts else None
        return Reading(figure, f"template {template.name}, {score}", front, template.fronts or 1)

    def _save(self) -> str:
        if not (name := self._tool.save_as):
            return ""
        try:
            saved = templates.save(self._library.folder, name, self._strokes(self._drawing.screen))
        except BadInput as error:
            raise Pointless(f"the template was not saved: {error}") from None
        return f"this drawing now calls up {name}" if saved.children else f"saved as {name}"

    def _troop(self) -> Troop:
        if not self._selection:
            raise Pointless("" if self._tool.save_as else NOBODY)
        return Troop(self._ground, self._ground.state.slots(self._selection), self._tick)

    def _lay_out(self, reading: Reading, troop: Troop) -> tuple[places.PlaceLayout, Floats | None]:
        behind = troop.cells.mean(axis=0) if self._tool.mode == "line" else None
        count = len(troop.ids)
        return places.lay_out(reading.figure, count, troop.room, behind, troop.pitch), behind

    def _orders(
        self, reading: Reading, troop: Troop, layout: places.PlaceLayout, behind: Floats | None
    ) -> Assign:
        chosen = troop.choose(troop.cells, layout.cells, layout.roles)
        cells, roles = troop.room.seat(layout.cells[chosen], troop.sizes), layout.roles[chosen]
        x, y = centre = np.rint(cells.mean(axis=0)).astype(np.int64)
        formation = Formation(
            [[(x, y) for x, y in (line - centre).round(3).tolist()] for line in layout.lines],
            len(cells),
            bool((roles == INSIDE).any()),
            (float(x), float(y)),
            pack_ints(table_of(troop.ids, cells - centre, roles)),
            layout.spacing,
            behind=None if behind is None else (float(behind[0] - x), float(behind[1] - y)),
            front=reading.front,
            fronts=reading.fronts,
        )
        keys = (f"{OWNER}.{number}" for number in range(1, len(troop.state.documents) + 2))
        key = next(key for key in keys if key not in troop.state.documents)
        placement = Placement(pack_ints(table_of(troop.ids, cells, roles)))
        assignment = Assignment(
            self._selection, staging=self._tool.staging, placement=placement, document=key
        )
        return Assign([assignment], [with_bystanders(formation, troop).as_document(key, 1)])


def _notices(texts: list[str]) -> list[Event]:
    return [Event("notice", reason=text) for text in texts if text]
