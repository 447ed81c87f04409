"""Choosing a planner for agents that have a new order.

A group on a stroke, or sent to one place, gets a planner of its own that plans whole routes.
Agents with goals of their own all go to the joint planner.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sketchpath.protocol._codes import GUARDED
from sketchpath.protocol._targets import Area, Escape, Follow, Goal, target_of
from sketchpath.protocol.arrays import Floats, Ints, Longs
from sketchpath.protocol.state import FINISHING, UNPLANNED
from sketchpath.protocol.values import Kind, Order
from sketchpath.services.common.world.grid import Grid, places_of
from sketchpath.services.common.world.ground import NO_PART, Shape, shape_of
from sketchpath.services.common.world.teams import TOLD_GUARDED
from sketchpath.services.planner.joint.planner import JointPlanner
from sketchpath.services.planner.joint.roundabouts import FEWEST_WAYS, bend_round_meetings
from sketchpath.services.planner.joint.travellers import ROLE, SEEKING
from sketchpath.services.planner.orders import own_goals
from sketchpath.services.planner.orders.destination import destination_of, is_guarded
from sketchpath.services.planner.orders.members import paces_of
from sketchpath.services.planner.orders.streams import Stream
from sketchpath.services.planner.proposal import ProposalBuilder

# With so many orders under way, a squad of up to so many is no group, but agents with near goals.
BUSY_ORDERS, SQUAD_AGENTS = 5, 64
# One who goes far while so many walk as a group gets a lane too, and so keeps to a side of them.
STREAM_AGENTS, FAR_CELLS = 8, 16
ENCLOSED = "the ground has closed all round"


class Key(NamedTuple):
    order: int
    shape: Shape
    part: int  # the connected part of the ground, as the team sees it
    team: int


class Allocation:
    """For one batch. `taken` gives the cells where others rest, or are to."""

    def __init__(
        self,
        draft: ProposalBuilder,
        joint: JointPlanner,
        is_calm: bool,
        streams: Iterable[Stream],
        taken: Callable[[Grid], Ints],
    ) -> None:
        self._draft, self._travellers, self._own_paces = draft, joint.travellers, joint.paces
        self._taken, world = taken, draft.world
        self._largest_stream = max((len(each.ids) for each in streams), default=0)
        phases = world.agents["phase"]
        under_way = world.agents["order"][(phases == UNPLANNED) | (phases == FINISHING)]
        self._is_busy = len(set(under_way.tolist())) > BUSY_ORDERS
        # Every birth and death outdates a group's whole routes, so in a battle none are made.
        self._is_lively = (
            self._is_busy or not is_calm or bool(world.drives) or len(world.followers()[0]) > 0
        )

    def groups_among(self, newcomers: Longs, team: int) -> Iterator[tuple[Key, Kind, Longs]]:
        """Those who need a planner of their own. The rest are given to the joint planner."""
        draft, world, travellers = self._draft, self._draft.world, self._travellers
        groups, kinds = _grouped(draft, newcomers, team)
        is_battle = self._is_lively and bool((world.agents["team"] != team).any())
        has_stream = max(self._largest_stream, *map(len, groups.values())) >= STREAM_AGENTS
        near: dict[Shape, list[tuple[Longs, Ints, Floats]]] = {}
        following: list[tuple[Longs, Floats]] = []
        for key, slots in groups.items():
            order, kind = world.orders[key.order], kinds[key.shape]
            grid, parts = world.ground.grid(kind), world.ground.parts(kind)
            target = target_of(order)
            end = _cell_under(grid, target) if isinstance(target, Goal) else None
            is_open = end is not None and parts[end] == key.part
            is_squad = self._is_busy and len(slots) <= SQUAD_AGENTS
            gathers = is_battle and len(slots) > 1 if is_open else is_battle or is_squad
            if key.part == NO_PART:
                own_goals.strand(draft, slots, ENCLOSED)
            if isinstance(target, Follow):
                following.append((slots, self._paces(order, slots)))
            elif key.part == NO_PART:
                continue
            elif _are_waiting(draft, slots) and is_guarded(world, order, kind, key.part):
                own_goals.strand(draft, slots, GUARDED)
            elif end is not None and gathers and not order.marks:
                place, paces = (
                    destination_of(world, order, kind, key.part),
                    self._paces(order, slots),
                )
                own_goals.gather(draft, travellers, slots, place, paces, self._taken(grid))
            elif (
                end is not None
                and is_open
                and (is_squad or _goes_alone(draft, grid, slots, end, has_stream))
            ):
                wishes = (
                    own_goals.wishes_of(grid, parts, draft.cells[slots], end)
                    if len(slots) > 1
                    else np.array([end], np.int32)
                )
                near.setdefault(key.shape, []).append((slots, wishes, self._paces(order, slots)))
            elif isinstance(target, Area | Escape) and len(
                inside := destination_of(world, order, kind, key.part).inside
            ):
                paces = self._paces(order, slots)
                own_goals.send_into(draft, travellers, slots, inside, paces, self._taken(grid))
            else:
                yield key, kind, slots
        if following:
            own_goals.follow(draft, travellers, *map(np.concatenate, zip(*following, strict=True)))
        for shape, rows in near.items():
            slots, wishes, paces = map(np.concatenate, zip(*rows, strict=True))
            taken = self._taken(world.ground.grid(kinds[shape]))
            own_goals.send_near(draft, travellers, slots, wishes.astype(np.int32), paces, taken)
            if len(rows) >= FEWEST_WAYS:
                bend_round_meetings(
                    draft, travellers, slots[travellers.table[slots, ROLE] == SEEKING]
                )

    def _paces(self, order: Order, slots: Longs) -> Floats:
        staging = order.staging
        if staging.speed_variation or staging.keep_together or order.speed or order.pace:
            return paces_of(self._draft.world, order, slots)
        return self._own_paces[slots]


def _grouped(
    draft: ProposalBuilder, slots: Longs, team: int
) -> tuple[dict[Key, Longs], dict[Shape, Kind]]:
    world, groups, kinds = draft.world, dict[Key, list[int]](), dict[Shape, Kind]()
    for number in sorted(set(world.agents["kind"][slots].tolist())):
        kind, ours = world.kind_list[number], slots[world.agents["kind"][slots] == number]
        kinds[shape := shape_of(kind)] = kind
        parts = world.ground.parts_of(kind, draft.cells[ours]).tolist()
        orders = world.agents["order"][ours].tolist()
        if len(set(orders)) == len(set(parts)) == 1:
            groups.setdefault(Key(orders[0], shape, parts[0], team), []).extend(ours.tolist())
            continue
        for slot, order, part in zip(ours.tolist(), orders, parts, strict=True):
            groups.setdefault(Key(order, shape, part, team), []).append(slot)
    keys = sorted(groups, key=lambda key: (-key.shape[1], key.order))
    return {key: np.array(sorted(groups[key])) for key in keys}, kinds


def _are_waiting(draft: ProposalBuilder, slots: Longs) -> bool:
    """Whether they have their places before a guard already."""
    is_told = draft.world.agents["told"][slots] == TOLD_GUARDED
    return bool((is_told & (draft.cells[slots] == draft.homes[slots])).all())


def _goes_alone(
    draft: ProposalBuilder, grid: Grid, slots: Longs, end: int, has_stream: bool
) -> bool:
    """Whether it is one agent, and needs no lane beside a stream."""
    if len(slots) > 1:
        return False
    if not has_stream:
        return True
    return bool(abs(places_of(grid, draft.cells[slots]) - places_of(grid, end)).max() <= FAR_CELLS)


def _cell_under(grid: Grid, goal: Goal) -> int:
    x, y = (
        math.floor(value - (grid.size - 1) / 2 + 0.5) for value in struct.unpack("<2f", goal.packed)
    )
    height = len(grid.moves) // grid.width
    return max(min(y, height - grid.size), 0) * grid.width + max(min(x, grid.width - grid.size), 0)
