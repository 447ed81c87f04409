"""Editing, deleting and appending (thesis 5.6.2 to 5.6.4): what a stroke makes of each route."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sketchpath.protocol.arrays import Floats
from sketchpath.services.common.strokes import stretches
from sketchpath.services.sketch.projection import known
from sketchpath.services.sketch.routes import NEAR_PIXELS, RouteWalk
from sketchpath.services.sketch.situation import BY_AGENT_PIXELS, Situation

NO_POINTS = np.zeros((0, 2))
_once = lru_cache(maxsize=1)  # the rule asks whether there are any, and then its effect asks which


@dataclass(frozen=True)
class Amendment:
    """The new route: the old one up to `parting`, what was drawn, and then `rejoined`."""

    walk: RouteWalk
    parting: int
    drawn: Floats
    rejoined: Floats
    remainder: Floats


@_once
def deletions(situation: Situation) -> list[Amendment]:
    found = []
    for walk in situation.walks if situation.loop is not None else []:
        within = situation.encloses(walk.trace.samples)
        if within.any() and not within[-1]:
            entering = int(within.argmax())
            leaving = entering + int(within[entering:].argmin())
            parting = walk.first + int(walk.trace.places[max(entering - 1, 0)])
            rest = walk.points[walk.first + int(np.ceil(walk.trace.places[leaving])) :]
            remainder = stretches.joined([rest, *walk.rests])
            found.append(Amendment(walk, parting, NO_POINTS, NO_POINTS, remainder))
    return found


@_once
def appendings(situation: Situation) -> list[Amendment]:
    found, trace = [], situation.trace
    for walk in situation.walks:
        at_end = np.hypot(*(walk.pixels[-1] - trace.samples[0])) <= NEAR_PIXELS
        if not at_end or walk.trace.nearest(trace.samples[-1:]):
            continue
        found.append(_extended(situation, walk))
    return found


def bridgings(situation: Situation) -> list[Amendment]:
    """Across a deleted stretch, from the agents that stand before it to the dimmed rest."""
    found, start = [], situation.trace.samples[:1]
    for walk in situation.halts:
        at_end = (np.hypot(*(walk.pixels[-1] - start).T) <= BY_AGENT_PIXELS).any()
        ends_on_rest = any(rest.nearest(situation.trace.samples[-1:]) for rest in walk.rest_traces)
        if at_end and ends_on_rest:
            found.append(_extended(situation, walk))
    return found


def _extended(situation: Situation, walk: RouteWalk) -> Amendment:
    samples = situation.trace.samples
    last_quarter = 3 * len(samples) // 4
    drawn, rejoined, remainder = situation.on_ground, NO_POINTS, walk.remainder
    for number, rest in enumerate(walk.rest_traces):  # the farthest that it reaches counts
        if meeting := rest.nearest(samples[last_quarter:]):
            drawn = _stretch(situation, 0, last_quarter + meeting[0])
            rejoined = walk.rests[number][meeting[1] :]
            remainder = stretches.joined(walk.rests[number + 1 :])
    return Amendment(walk, len(walk.points) - 1, drawn, rejoined, remainder)


@_once
def edits(situation: Situation) -> list[Amendment]:
    found, samples = [], situation.trace.samples
    quarter = len(samples) // 4 + 1
    for walk in situation.walks:
        opening = walk.trace.nearest(samples[:quarter])
        closing = opening and walk.trace.nearest(samples[-quarter:])
        if opening and closing:
            drawn = _stretch(situation, opening[0], len(samples) - quarter + closing[0])
            parting, joining = walk.first + opening[1], walk.first + closing[1]
            if joining < parting:
                parting, joining, drawn = joining, parting, drawn[::-1]
            found.append(Amendment(walk, parting, drawn, walk.points[joining:], walk.remainder))
    return found


def _stretch(situation: Situation, first_sample: int, last_sample: int) -> Floats:
    """The stroke on the ground, between two samples of its trace."""
    first, last = situation.trace.places[[first_sample, last_sample]]
    return known(situation.hits[int(np.ceil(first - 1e-6)) : int(last + 1e-6) + 1])
