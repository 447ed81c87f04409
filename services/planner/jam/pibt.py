"""PIBT: one step for every agent, by priority inheritance with backtracking (Okumura et al.).

An agent claims the cell it likes best. Whoever stands there must then find another cell, and so
on down the chain; one that finds none stays, and the agent before it tries its next choice.
"""

from typing import NamedTuple

import numpy as np

from sketchpath.protocol.arrays import Ints, Longs
from sketchpath.services.common.jit.kernels import inlined
from sketchpath.services.common.world.intervals import NOBODY
from sketchpath.services.planner.jam.chance import random_bits
from sketchpath.services.planner.jam.corridors import partner_to_pass
from sketchpath.services.planner.jam.crowd import JamAgents, claim, detour, may_claim, satisfies
from sketchpath.services.planner.jam.graph import NOWHERE, SIDES

# A link of the chain: its choices, best first, then these columns.
AGENT, CHOICES, TRIED, PARTNER = range(SIDES + 1, SIDES + 5)
# A choice is one number, with the cell in the lowest bits and the weightiest reason in the highest.
CELL_BITS, LUCK_BITS = 28, 8
CELL_MASK, LUCK_MASK = 2**CELL_BITS - 1, 2**LUCK_BITS - 1
TAKEN, HINDERS, NO_GAP, MOVES, FARTHER = (2**bit for bit in (36, 37, 40, 41, 42))
GAP_SEARCH_CELLS = 256


class PibtScratch(NamedTuple):
    chain: Longs  # [depth, column]
    queue: Longs  # of the search for a gap
    first_steps: Longs  # cell -> the neighbour through which that search reached it, or NOWHERE


def new_scratch(agents: int, cells: int) -> PibtScratch:
    return PibtScratch(
        np.empty((agents, PARTNER + 1), np.int64),
        np.empty(GAP_SEARCH_CELLS + SIDES, np.int64),
        np.full(cells, NOWHERE, np.int64),
    )


@inlined
def step(crowd: JamAgents, scratch: PibtScratch, order: Ints) -> bool:
    """Give a claim to every agent without one. Fails only if earlier claims leave no way."""
    for rank in range(len(order)):
        agent = order[rank] + 0
        if crowd.bound_for[agent] != NOWHERE:
            continue
        here = crowd.here[agent]
        if crowd.claimant[here] == NOBODY and satisfies(crowd.goals, agent, here):
            claim(crowd, agent, here)
        elif not _push(crowd, scratch, agent):
            return False
    return True


@inlined
def _push(crowd: JamAgents, scratch: PibtScratch, first: int) -> bool:
    depth, newcomer = -1, first
    while True:
        if newcomer != NOBODY:
            depth += 1
            _list_choices(crowd, scratch, newcomer, scratch.chain[depth])
        if _claim_next_choice(crowd, scratch.chain[depth]):
            newcomer = crowd.occupant[crowd.bound_for[scratch.chain[depth, AGENT]]]
            if newcomer == NOBODY or crowd.bound_for[newcomer] != NOWHERE:
                _pull_partner(crowd, scratch.chain[0])
                return True
        elif depth == 0:
            return False
        else:
            depth, newcomer = depth - 1, NOBODY


@inlined
def _claim_next_choice(crowd: JamAgents, link: Longs) -> bool:
    """With no choice left the agent stays, which overrules the claim of whoever pushed it."""
    agent = link[AGENT]
    while link[TRIED] < link[CHOICES]:
        cell = link[link[TRIED]] & CELL_MASK
        link[TRIED] += 1
        if may_claim(crowd, agent, cell):
            claim(crowd, agent, cell)
            return True
    claim(crowd, agent, crowd.here[agent])
    return False


@inlined
def _pull_partner(crowd: JamAgents, link: Longs) -> None:
    partner, vacated = link[PARTNER], crowd.here[link[AGENT]]
    follows = partner != NOBODY and link[TRIED] == 1 and crowd.bound_for[partner] == NOWHERE
    if follows and may_claim(crowd, partner, vacated):
        claim(crowd, partner, vacated)


@inlined
def _list_choices(crowd: JamAgents, scratch: PibtScratch, agent: int, link: Longs) -> None:
    here = crowd.here[agent]
    sides, to_gap = crowd.graph.degrees[here], NOWHERE
    if crowd.goals.loose[agent] and satisfies(crowd.goals, agent, here):
        to_gap = _way_to_gap(crowd, scratch, agent)
    luck = random_bits(crowd.chance)
    link[0] = here
    for side in range(sides):
        cell = crowd.graph.neighbours[here, side] + 0
        choice = (
            detour(crowd.goals, agent, here, cell) * FARTHER + MOVES + (cell != to_gap) * NO_GAP
        )
        choice += _hindered(crowd, here, cell) * HINDERS + (crowd.occupant[cell] != NOBODY) * TAKEN
        choice += ((luck >> side * LUCK_BITS & LUCK_MASK) << CELL_BITS) + cell
        slot = side + 1
        while slot > 0 and link[slot - 1] > choice:
            link[slot] = link[slot - 1]
            slot -= 1
        link[slot] = choice
    link[AGENT], link[CHOICES], link[TRIED] = agent, sides + 1, 0
    link[PARTNER] = partner_to_pass(crowd, agent, link[0] & CELL_MASK)
    if link[PARTNER] != NOBODY:
        for slot in range((sides + 1) // 2):
            link[slot], link[sides - slot] = link[sides - slot], link[slot]


@inlined
def _hindered(crowd: JamAgents, here: int, cell: int) -> int:
    """How many neighbours of `here` would find an agent on `cell` in their way again."""
    count = 0
    for side in range(crowd.graph.degrees[here]):
        beside = crowd.graph.neighbours[here, side]
        other = crowd.occupant[beside]
        if other != NOBODY and beside != cell:
            count += detour(crowd.goals, other, here, cell) < 0
    return count


@inlined
def _way_to_gap(crowd: JamAgents, scratch: PibtScratch, agent: int) -> int:
    """The first step through a crowd to the nearest empty cell that satisfies the agent.

    Shifting that way disturbs the fewest. NOWHERE if a neighbour is such a cell, or none is near.
    """
    here, queue, first_steps = crowd.here[agent], scratch.queue, scratch.first_steps
    queue[0], first_steps[here] = here, here
    head, tail, way, found = 0, 1, NOWHERE, False
    while head < tail <= GAP_SEARCH_CELLS and not found:
        cell = queue[head]
        head += 1
        for side in range(crowd.graph.degrees[cell]):
            beside = crowd.graph.neighbours[cell, side] + 0
            unseen = first_steps[beside] == NOWHERE and crowd.claimant[beside] == NOBODY
            if unseen and satisfies(crowd.goals, agent, beside):
                queue[tail] = beside
                tail += 1
                first_steps[beside] = beside if cell == here else first_steps[cell]
                if crowd.occupant[beside] == NOBODY:
                    way, found = NOWHERE if cell == here else first_steps[cell], True
    for index in range(tail):
        first_steps[queue[index]] = NOWHERE
    return way
