"""`World`: the crowd engine inside the caller's own program."""

import copy
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, cast

from msgspec import Meta
from msgspec.structs import replace
from numpy.typing import ArrayLike

from sketchpath.engine.cores import Cores
from sketchpath.engine.scenes import scene_of
from sketchpath.protocol._arguments import CommandRefused, typed
from sketchpath.protocol._calls import IDLE_STEP_SECONDS, Calls
from sketchpath.protocol._inputs import names_of, noting_inputs
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.messages import Digest, Entry, Message, Stroke, Submit
from sketchpath.protocol.opening import Opening
from sketchpath.protocol.sources import MapOptions
from sketchpath.protocol.state import State
from sketchpath.protocol.values import Kind, Motion
from sketchpath.services.common.runtime.runfiles import Start
from sketchpath.services.common.runtime.setup import PLANNING_BUDGET
from sketchpath.services.simulation.recovery import opening_of

if TYPE_CHECKING:
    from sketchpath.engine.recording import Bookmark, WorldRecorder
    from sketchpath.services.autosave.places import SceneFiles

NAME = "world"
Budget = Annotated[int, Meta(ge=1, le=2**31 - 1)]
NOT_RESTORED = "_recorder", "_is_closed"


@dataclass(frozen=True, eq=False)
class WorldSnapshot:
    """A world at one moment. It can be restored any number of times."""

    time: float
    _contents: dict[str, Any] = field(repr=False)
    _owner: object = field(repr=False)  # stands for the world wherever the contents refer to it
    _bookmark: "Bookmark | None" = field(repr=False)


class World(Calls):
    """The services' own cores on the external clock, with no process, socket, thread or window.

    `source` is an array that is true where agents can walk, indexed [y, x], with optional
    `heights` and `surfaces` of the same shape. Or it names a scene or a map, as for `run`, and
    `map_options` says how to read the map. `kinds` adds to the scene's kinds, and `seed` replaces
    its seed. `record` names an MCAP file, which may exist already only with `overwrite`.
    `motion` is what `xy` shows, and `planning_budget` the most planning that one tick may take.

    A wrong argument raises BadInput, and changes nothing. A world is for one thread at a time.
    """

    def __init__(
        self,
        source: ArrayLike | str | PathLike[str],
        *,
        kinds: Mapping[str, Kind | Mapping[str, Any]] | None = None,
        seed: int | None = None,
        heights: ArrayLike | None = None,
        surfaces: ArrayLike | None = None,
        map_options: MapOptions | Mapping[str, Any] | None = None,
        record: str | PathLike[str] | None = None,
        overwrite: bool = False,
        motion: Motion | None = None,
        planning_budget: int = PLANNING_BUDGET,
    ) -> None:
        super().__init__(NAME)
        with noting_inputs() as inputs:
            loaded, self._files = scene_of(source, kinds, seed, heights, surfaces, map_options)
        shown: Motion = typed(motion or loaded.scene.motion, cast(Any, Motion), "motion")
        snapshot = replace(loaded.snapshot(), motion=shown)
        self._start = Start(snapshot, loaded.scene.script, names_of(inputs))
        self._cores = Cores(
            self._start, self._hear, typed(planning_budget, Budget, "planning_budget")
        )
        self._cores.prepare()
        self._recorder: WorldRecorder | None = None
        self._is_closed = False
        if record is not None:
            from sketchpath.engine import recording

            overwrite = typed(overwrite, bool, "overwrite")
            self._recorder = recording.WorldRecorder(record, overwrite, self._opening())
            weakref.finalize(self, self._recorder.close)

    @property
    def state(self) -> State:
        """The simulation's own state. Read it; do not change it."""
        return self._cores.simulation.rules.world

    def snapshot(self) -> WorldSnapshot:
        """All of this moment, the planner's caches and the events not yet read included."""
        contents = {name: value for name, value in vars(self).items() if name not in NOT_RESTORED}
        bookmark, owner = self._recorder.bookmark() if self._recorder else None, object()
        return WorldSnapshot(self.time, _copied(contents, self, owner), owner, bookmark)

    def restore(self, snapshot: WorldSnapshot) -> None:
        """Go back to that moment. The same calls then give exactly what they gave before."""
        if not isinstance(snapshot, WorldSnapshot):
            raise BadInput(f"snapshot: give what snapshot() returned, not {snapshot!r:.40}")
        contents = _copied(snapshot._contents, snapshot._owner, self)
        if self._recorder:
            self._recorder.go_back(snapshot._bookmark)
        vars(self).update(contents)

    def close(self) -> None:
        """Finish the recording, if there is one. The world can still be read."""
        if self._recorder:
            self._recorder.add(Digest(self.state.sequence, self.state.digest()))
            self._recorder.close()
        self._recorder, self._is_closed = None, True

    def _send(self, message: Submit | Stroke) -> Entry:
        number = self._open_state().applied.get(NAME, 0) + 1
        entry = self._cores.send(replace(message, number=number))
        if entry.refusal:
            raise CommandRefused(entry.refusal)
        if self._cores.simulation.is_stepping:  # the command was `Pace`
            self._advance(0)
        return entry

    def _advance(self, ticks: int) -> None:
        self._open_state()
        self._cores.step(ticks)
        if self._recorder:
            self._recorder.tell_time(self.state.sequence, self._clock_ticks())
            if self._recorder.is_spare_due:
                self._recorder.add_spare(self._opening())

    def _pass_time(self, most_seconds: float) -> None:
        self.step(IDLE_STEP_SECONDS)

    def _clock_ticks(self) -> float:
        return self._cores.simulation.ticks

    def _opening(self) -> Opening:
        return opening_of(self._cores.simulation.rules, self._start)

    def _source_files(self) -> "SceneFiles | None":
        return self._files

    def _open_state(self) -> State:
        if self._is_closed or (state := self.state).controls.finished:
            raise JobFailed("the world is closed" if self._is_closed else "the run ended")
        return state

    def _hear(self, message: Message) -> None:
        if isinstance(message, Entry):
            self._note(message)
        if self._recorder:
            self._recorder.add(message)


def _copied(contents: dict[str, Any], owner: object, new_owner: object) -> dict[str, Any]:
    """A deep copy that shares the large things which never change."""
    rules = contents["_cores"].simulation.rules
    history, start = rules.history, contents["_start"]
    fixed = [start, start.snapshot, rules.world.terrain, rules.world.ground.terrain]
    fixed += [*history.given, *history.undoable, *history.redoable]
    fixed += [*rules.world.orders.values(), *rules.world.documents.values()]
    return copy.deepcopy(contents, {id(each): each for each in fixed} | {id(owner): new_owner})
