"""Large neighbourhood search: take a few paths out, plan them again, and keep them if no worse.

Which kind and size of group pays depends on the crowd, so each pair of them gets work in
proportion to what it has lately gained for its work.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.services.common.jit.kernels import entry, inlined
from sketchpath.services.planner.jam.chance import new_chance, random_bits, shuffle
from sketchpath.services.planner.mapf import sipp
from sketchpath.services.planner.mapf.cooperative import SPARE_STEPS
from sketchpath.services.planner.mapf.neighbourhoods import KINDS, Neighbourhood, choose, new_group
from sketchpath.services.planner.mapf.problem import Problem
from sketchpath.services.planner.mapf.timetable import (
    Timetable,
    book,
    cancel,
    has_room_for,
    placings_of,
    timetable_of,
    with_room_for,
)

SIZES = (2, 4, 8, 16)
TACTICS = [(kind, size) for kind in KINDS for size in SIZES]
MEMORY = 0.9  # the share of a tactic's record that outlasts a round
LEAST_SHARE = 0.02  # of a round's work, so that a tactic can prove itself again


class Backup(NamedTuple):
    """The old paths of the group's members."""

    paths: Ints
    costs: Longs


class Improver:
    """A search that runs in rounds of work, counted in expanded states."""

    def __init__(self, problem: Problem, placings: Ints, seed: int) -> None:
        steps, chance = 2 * len(placings) + SPARE_STEPS, new_chance(seed)
        self._problem = problem
        self._timetable = timetable_of(placings, len(problem.graph.degrees), steps)
        self._search = sipp.new_search(self._timetable, chance)
        self._group = new_group(max(SIZES), chance)
        self._backup = Backup(
            np.empty((max(SIZES), steps), np.int32), np.empty(max(SIZES), np.int64)
        )
        self._gains: Floats = np.ones(len(TACTICS))
        self._efforts: Floats = np.ones(len(TACTICS))
        self._credits: Floats = np.zeros(len(TACTICS))

    @property
    def cost(self) -> int:
        return int(self._timetable.costs.sum())

    def run(self, work: int) -> None:
        rates = (self._gains / self._efforts) ** 2 + np.finfo(float).tiny
        self._credits += work * np.maximum(rates / rates.sum(), LEAST_SHARE)
        self._gains *= MEMORY
        self._efforts *= MEMORY
        for tactic in np.flatnonzero(self._credits >= 1).tolist():
            before = self.cost
            spent = self._apply(*TACTICS[tactic], int(self._credits[tactic]))
            self._gains[tactic] += before - self.cost
            self._efforts[tactic] += spent
            self._credits[tactic] -= spent

    def placings(self) -> Ints:
        return placings_of(self._timetable)

    def _apply(self, kind: int, size: int, work: int) -> int:
        if not has_room_for(self._timetable, size):
            self._timetable = with_room_for(self._timetable, max(SIZES))
            self._search = sipp.refitted(self._search, self._timetable)
        state = self._problem, self._timetable, self._search, self._group, self._backup
        return _improve(*state, kind, size, work)


@entry
def _improve(
    problem: Problem,
    timetable: Timetable,
    search: sipp.UnitSipp,
    group: Neighbourhood,
    backup: Backup,
    kind: int,
    size: int,
    work: int,
) -> int:
    """Returns the work done."""
    search.marks[sipp.WORK] = 0
    while search.marks[sipp.WORK] < work and has_room_for(timetable, size):
        choose(problem, timetable, group, kind, size)
        members = group.members[: group.filled[0]]
        # Half of the time the delayed agent stays first.
        shuffle(group.chance, members[random_bits(group.chance) & 1 :])
        _replan(problem, timetable, search, members, backup)
    done: int = search.marks[sipp.WORK]
    return done


@inlined
def _replan(
    problem: Problem, timetable: Timetable, search: sipp.UnitSipp, members: Ints, backup: Backup
) -> None:
    slack = 0  # the delay that the members may still have between them
    for index in range(len(members)):
        agent = members[index] + 0
        cost = backup.costs[index] = timetable.costs[agent]
        _copy_path(timetable.paths[agent], backup.paths[index], cost)
        cancel(timetable, agent)
        slack += cost - problem.shortest[agent]
        search.marks[sipp.WORK] += 1 + cost // 2
    for index in range(len(members)):
        agent = members[index] + 0
        if not sipp.plan(problem, timetable, search, agent, problem.shortest[agent] + slack):
            _restore(timetable, members, backup)
            return
        book(timetable, agent)
        slack -= timetable.costs[agent] - problem.shortest[agent]


@inlined
def _restore(timetable: Timetable, members: Ints, backup: Backup) -> None:
    for index in range(len(members)):
        cancel(timetable, members[index] + 0)
    for index in range(len(members)):
        agent = members[index] + 0
        timetable.costs[agent] = backup.costs[index]
        _copy_path(backup.paths[index], timetable.paths[agent], backup.costs[index])
        book(timetable, agent)


@inlined
def _copy_path(source: Ints, target: Ints, cost: int) -> None:
    for step in range(cost + 1):
        target[step] = source[step]
