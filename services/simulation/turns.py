"""On the stepped clock, the services that decide things answer each journal position in turn."""

from protocol.messages import Done, Turn
from protocol.state import State

# Those before the planner have turns only while they own a document.
TURN_ORDER = ("formation", "planner")


def owners_in(state: State) -> list[str]:
    """The services that the state needs besides those that always run."""
    owners = {document.owner for document in state.documents.values()}
    return [role for role in TURN_ORDER if role in owners and role != "planner"]


class Turns:
    def __init__(self) -> None:
        self._done_through = dict.fromkeys(TURN_ORDER, -1)  # journal positions

    def hear(self, done: Done) -> None:
        self._done_through[done.role] = done.sequence

    def spare_planner(self, sequence: int) -> None:
        """This entry changed no order and no plan, so a planner that was done still is."""
        if self._done_through["planner"] == sequence - 1:
            self._done_through["planner"] = sequence

    def next(self, state: State, tick: int) -> Turn | None:
        for role in (*owners_in(state), "planner"):
            if self._done_through[role] < state.sequence:
                return Turn(state.sequence, tick, role)
        return None
