"""Compiles, or loads from the cache, every kernel that the avatar service uses."""

import numpy as np

from sketchpath.protocol import keyframes
from sketchpath.services.avatar import fitting
from sketchpath.services.avatar.keyqueue import KeyQueue, QueueSettings
from sketchpath.services.avatar.tracks import KEY_TICKS, track_through


def warm_up() -> None:
    keys = np.zeros((3, keyframes.COLUMNS))
    keys[:, keyframes.TICK] = KEY_TICKS * np.arange(len(keys))
    track = track_through(np.zeros((len(keys), 5)), keys, np.zeros((0, 7)))
    fitting.find_room(track, np.zeros(len(keys), np.bool_))
    fitting.fit(track, 0)
    fitting.first_touching(track, 0)
    KeyQueue(QueueSettings()).run(track, 0, 0)
