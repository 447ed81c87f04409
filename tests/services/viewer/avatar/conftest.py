"""The viewer's core as one more service of the whole system in one process."""

import pytest

from sketchpath.services.viewer.core import LISTENS, Viewer
from tests.services.viewer.conftest import SIZE, Hand
from tests.support.rig import Rig

TURN_SECONDS = 0.01


class LiveHand(Hand):
    """`trail` has a row for each turn: the first agent's place, and the camera."""

    def __init__(self, rig):
        self.rig, self.viewer, self._held, self.at = rig, Viewer("viewer", SIZE), set(), (640, 400)
        self.sent, self.trail, self.listens = [], [], LISTENS
        rig.cores["viewer"] = self
        rig.run_until(
            lambda: self.viewer.workspace and rig.world.tick + self.viewer.replica.clock.rate
        )
        self.session, self.pointer = (
            self.viewer.workspace.session,
            self.viewer.workspace.devices.pointer,
        )
        self.feature = self.pointer.features[-1]

    @property
    def now(self):
        return self.rig.now

    @property
    def place(self):
        return tuple(self.session.state.positions(self.session.ticks)[0, :2].tolist())

    @property
    def notices(self):
        return [notice.text for notice in self.session.notices.current(self.now)]

    def handle(self, message, now):
        self.viewer.handle(message, now)
        return []

    def poll(self, now):
        self.sent += (out := self.viewer.poll(now))
        return out

    def wait(self, seconds=TURN_SECONDS):
        for _ in range(round(seconds / TURN_SECONDS)):
            self.rig.turn(TURN_SECONDS)
            self.feature.begin_frame()
            self.trail.append((self.place if len(self.session.state.ids) else None, self.camera))


@pytest.fixture
def live():
    """`live(rows, agents, **scene)`: a hand on a run with a live clock."""
    return lambda rows, agents, **more: LiveHand(Rig(rows, agents, clock="live", **more))
