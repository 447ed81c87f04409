"""The key-frame queue: a window that recedes along a track.

Each new key frame is planned at the far end, and may change any of those still in the queue. The
one that it pushes out at the near end is final.
"""

from typing import NamedTuple

from sketchpath.services.avatar.decoupled import extend
from sketchpath.services.avatar.easing import ease
from sketchpath.services.avatar.fitting import fit
from sketchpath.services.avatar.search import CHANCE, MOST_FRAMES, Effort, SearchWindow, new_roadmap
from sketchpath.services.avatar.surroundings import WalkTrack

# Tried in turn. A plain duck or twist looks better than a swerve that merely fits.
SIMPLE = Effort(waist_nodes=300, arm_nodes=200, samples=8, attempts=2, is_simple=True)
USUAL = Effort(waist_nodes=1500, arm_nodes=300, samples=24, attempts=3)
UTMOST = Effort(waist_nodes=6000, arm_nodes=2000, samples=600, attempts=10)
EFFORTS = SIMPLE, USUAL, UTMOST
EASED_FRAMES = 3  # at the near end, each time


class QueueSettings(NamedTuple):
    size: int = MOST_FRAMES
    backtracks: bool = True


class KeyQueue:
    def __init__(self, settings: QueueSettings) -> None:
        if not 1 <= settings.size <= MOST_FRAMES:
            raise ValueError(f"a queue holds 1 to {MOST_FRAMES} key frames")
        self.size = settings.size
        self.work = 0  # in key frames that gave no trouble
        self._efforts = [each._replace(backtracks=settings.backtracks) for each in EFFORTS]
        self._roadmap = new_roadmap()

    def run(self, track: WalkTrack, known: int, seed: int) -> int:
        """Plans the keys after `known`. Gives the last frame that it could clear."""
        self._roadmap.counts[CHANCE] = seed
        while known + 1 < len(track.keys) and self.push(track, known):
            known += 1
        for first in range(max(known - self.size, 0) + 1, known):  # the queue drains
            ease(track, first, min(first + EASED_FRAMES, known) - 1)
        return known

    def push(self, track: WalkTrack, known: int) -> bool:
        """Plans one more key frame."""
        window = SearchWindow(max(known + 1 - self.size, 0), known, known + 1)
        for effort in self._efforts:
            self.work += effort.waist_nodes // SIMPLE.waist_nodes
            if extend(track, self._roadmap, window, effort):
                if known + 1 >= self.size:
                    ease(track, window.head + 1, min(window.head + EASED_FRAMES, known))
                return True
            # To exhaust a large budget takes a hundred times as long as to see this.
            if effort.is_simple and not _has_any_pose(track, window.last):
                break
        return False


def _has_any_pose(track: WalkTrack, frame: int) -> bool:
    key = track.keys[frame].copy()
    found = fit(track, frame)
    track.keys[frame] = key
    return found
