"""On the stepped clock, the services that decide things answer each journal position in turn."""

import numpy as np

from sketchpath.protocol.messages import Done, Turn
from sketchpath.protocol.state import State

TURN_ORDER = ("behaviour", "formation", "planner", "avatar")


def owners_in(state: State) -> list[str]:
    """The services that the state needs besides those that always run."""
    owners = {document.owner for document in state.documents.values()}
    scouts = [kind.navigation is not None for kind in state.kinds.values()]
    if any(scouts) and np.array(scouts)[state.agents["kind"]].any():
        owners.add("behaviour")
    needs_poses = state.steered or any(prop.is_solid for prop in state.props.values())
    if needs_poses and len(state.humanoids):
        owners.add("avatar")
    return [role for role in TURN_ORDER if role in owners and role != "planner"]


class Turns:
    def __init__(self) -> None:
        self._done_through = dict.fromkeys(TURN_ORDER, -1)  # journal positions
        self._wake_ticks: dict[str, int | None] = {}

    def hear(self, done: Done) -> None:
        self._done_through[done.role] = done.sequence
        self._wake_ticks[done.role] = done.wake_tick

    def wake_tick(self, state: State) -> int | None:
        """When a service next wants a turn although nothing has happened."""
        wanted = {role: tick for role, tick in self._wake_ticks.items() if tick is not None}
        if not wanted:
            return None
        return min(
            (wanted[role] for role in (*owners_in(state), "planner") if role in wanted),
            default=None,
        )

    def rouse_planner(self) -> None:
        self._done_through["planner"] = -1

    def spare_planner(self, sequence: int) -> None:
        """This entry changed no order and no plan, so a planner that was done still is."""
        if self._done_through["planner"] == sequence - 1:
            self._done_through["planner"] = sequence

    def next(self, state: State, tick: int) -> Turn | None:
        for role in sorted([*owners_in(state), "planner"], key=TURN_ORDER.index):
            wake = self._wake_ticks.get(role)
            if self._done_through[role] < state.sequence or (wake is not None and wake <= tick):
                return Turn(state.sequence, tick, role)
        return None
