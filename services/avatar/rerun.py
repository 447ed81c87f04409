"""The avatar service alone on a recording, in the state that each of its commands saw."""

from collections.abc import Iterator

from sketchpath.protocol.commands import Pose
from sketchpath.protocol.recording import Stretch
from sketchpath.services.avatar.crowd import Humanoids
from sketchpath.services.avatar.keyqueue import KeyQueue, QueueSettings
from sketchpath.services.common.runtime.rerun import Rerun, states_at
from sketchpath.services.common.world.ground import Ground


def rerun_avatar(stretch: Stretch) -> Iterator[Rerun]:
    commands = (entry.submit.command for entry in stretch.entries if entry.submit)
    given = [(each.seen, each) for each in commands if isinstance(each, Pose) and each.seen]
    first, queue, crowd = stretch.opening.snapshot.sequence, KeyQueue(QueueSettings()), None
    given = sorted((each for each in given if each[0][0] >= first), key=lambda each: each[0])
    states = states_at(stretch, (sequence for (sequence, _, _), _ in given))
    for ((sequence, tick, soon), pose), state in zip(given, states, strict=True):
        crowd = crowd if crowd and crowd.ground.state is state else Humanoids(Ground(state), queue)
        yield Rerun(f"poses after entry {sequence}, at tick {tick}", pose, crowd.pose(tick, soon))
