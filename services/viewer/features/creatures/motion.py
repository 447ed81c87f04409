"""What carries over from frame to frame: each body's heading, stride and blend of animations."""

import numpy as np

from sketchpath.maps.terrain import Terrain
from sketchpath.protocol.arrays import Bools, Floats, Ints
from sketchpath.protocol.behaviours import ANIMATIONS
from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.state import State
from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.mind_reader import FLY, MindReader
from sketchpath.services.viewer.render.poses import FigurePoses

# In which about two thirds of a turn, of a change of animation and of a take-off are made.
TURN_SECONDS, BLEND_SECONDS, CLIMB_SECONDS = 0.11, 0.12, 0.28
HEADING, AIM, CELLS, MOVES, LIFT, X, Y, WEIGHTS = range(8)


class CreatureMotion:
    """Rows follow the state's slots."""

    def __init__(self) -> None:
        self.reader = MindReader()
        self.rows: Floats = np.zeros((0, WEIGHTS + len(ANIMATIONS)))
        self._ids: Ints = np.zeros(0, np.int32)
        self._ticks = -np.inf

    def update(self, state: State, ticks: float, poses: FigurePoses, terrain: Terrain) -> None:
        seconds = (ticks - self._ticks) / TICKS_PER_SECOND
        # After a leap in time, and for a newcomer, the pose is taken at once.
        elapsed = np.full(len(state.ids), np.inf if seconds < -0.5 else max(seconds, 0.0))
        if not np.array_equal(state.ids, self._ids):
            elapsed[~np.isin(state.ids, self._ids)] = np.inf
            self._follow(state.ids, poses)
        rows, self._ticks = self.rows, ticks
        steps, is_stepping = minds.steps_under_way(state, ticks)
        shown = self.reader.animations(state, ticks, is_stepping)
        facing = self.reader.minds(state).table[:, minds.HEADING]
        has_turned = (state.plans.last_rows()[:, ARRIVE] <= ticks) & (facing != minds.NOTHING)
        rows[has_turned, AIM] = np.radians(facing[has_turned])
        rows[is_stepping, AIM] = steps[is_stepping]
        turns = (rows[:, AIM] - rows[:, HEADING] + np.pi) % (2 * np.pi) - np.pi
        rows[:, HEADING] += turns * -np.expm1(-elapsed / TURN_SECONDS)
        blend = -np.expm1(-elapsed / BLEND_SECONDS)
        rows[:, WEIGHTS:] += (np.eye(len(ANIMATIONS))[shown] - rows[:, WEIGHTS:]) * blend[:, None]
        rows[:, MOVES] += (is_stepping - rows[:, MOVES]) * blend
        lifts = _lifts(state, poses.positions, terrain, shown == FLY)
        rows[:, LIFT] += (lifts - rows[:, LIFT]) * -np.expm1(-elapsed / CLIMB_SECONDS)
        rows[:, CELLS] += np.hypot(*(poses.positions[:, :2] - rows[:, X : Y + 1]).T)
        rows[:, X : Y + 1] = poses.positions[:, :2]

    def _follow(self, ids: Ints, poses: FigurePoses) -> None:
        rows = np.zeros((len(ids), self.rows.shape[1]))
        rows[:, AIM], rows[:, X : Y + 1] = poses.headings, poses.positions[:, :2]
        _, new, old = np.intersect1d(ids, self._ids, assume_unique=True, return_indices=True)
        rows[new] = self.rows[old]
        self._ids, self.rows = ids.copy(), rows


def _lifts(state: State, places: Floats, terrain: Terrain, is_flying: Bools) -> Floats:
    """Above its plan's height. A flier comes down only on ground that one can walk on."""
    is_flier = np.array([kind.moves == "fly" for kind in state.kinds.values()])[
        state.agents["kind"]
    ]
    lifts = np.where(is_flying & ~is_flier, minds.HOP_CELLS, 0.0)
    if len(landing := np.flatnonzero(is_flier & ~is_flying)):
        x, y, z = places[landing].T
        can_land = terrain.walkable[np.rint(y).astype(int), np.rint(x).astype(int)]
        lifts[landing] = np.where(can_land, terrain.top_at(x, y) - z, 0.0)
    return lifts
