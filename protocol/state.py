"""The state of a run: a snapshot, and the journal's entries applied to it in order.

The simulation and every reader hold one of these. It has no rules; it does what entries say.
"""

from typing import Any, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from . import changes, commands, keyframes, plans
from ._few import FEW_CHOICES, FEW_VALUES
from ._people import WINDOW, seat_of
from .arrays import Floats, Ints, Longs, pack_ints, unpack_ints
from .codec import unpack
from .errands import Errands
from .messages import REPLAY, SCRIPT, Entry
from .snapshots import Snapshot as Snapshot
from .snapshots import digest_of
from .snapshots import hash_terrain as hash_terrain
from .values import TICKS_PER_SECOND, Kind

# An agent's phase.
IDLE = 0  # no order, or its order is done
UNPLANNED = 1  # its plan does not yet reach the end of its order
FINISHING = 2  # its plan does
STUCK = 3  # it cannot finish, until something changes

NO_ORDER = 0
DEFAULT_KIND = ""
REMEMBERED_SENDERS = 1024
REMEMBERED_TICKS = 2 * TICKS_PER_SECOND  # of past steps, for readers whose clock lags

AgentColumn = changes.Column | Literal["id", "revision"]
AGENT_COLUMNS: tuple[AgentColumn, ...] = ("id", "revision", *get_args(changes.Column))


SPARSE_COLUMNS = "team", "hold", "speed", "facing"  # a snapshot leaves out one that is all 0
THOUSANDTHS = 1000


class State:
    """Agents are in slots, in order of id. `agents[column][slot]` is one of:

    id, kind (a place in `kinds`), selected (by which person, or 0), order (an id, or NO_ORDER),
    phase, home_x and home_y (where it rests unless it is making way), earliest (the tick at which
    it may set off), revision (of its plan) and told (a checksum of the last report about it),
    team, hold (1 if it makes way for nobody), speed (in thousandths; 0 for its kind's) and facing
    (at rest, in thousandths of a degree from 1 to 360,000; 0 for none).
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._load(snapshot)

    def _load(self, snapshot: Snapshot) -> None:
        if snapshot.terrain is None:
            raise ValueError("the snapshot has no terrain")
        self.terrain, self.terrain_hash = snapshot.terrain, snapshot.terrain_hash
        self.kinds, self.seed = snapshot.kinds, snapshot.seed
        self.sequence, self.tick = snapshot.sequence, snapshot.tick
        self.agents: dict[AgentColumn, Ints] = {
            name: unpack_ints(snapshot.agents.get(name, b"")) for name in AGENT_COLUMNS
        }
        for name in AGENT_COLUMNS:
            if name in SPARSE_COLUMNS and name not in snapshot.agents:
                self.agents[name] = np.zeros_like(self.ids)
        # These tell an agent from an earlier one with its id, or from itself before a teleport.
        self._serials, self._born = np.arange(len(self.ids)), len(self.ids)
        self.drives = {drive.agent: drive for drive in snapshot.drives}
        self.queued = {order.id: order for order in snapshot.queued}
        self.queues = dict(snapshot.queues)  # by agent: the ids of its orders to come
        self._kind_speeds = np.array([kind.speed for kind in self.kinds.values()], np.float64)
        rows = unpack_ints(snapshot.plan_rows, plans.COLUMNS)
        aims = plans._aims_in(snapshot.plan_aims, len(rows))
        self.plans = plans.Plans(rows, unpack_ints(snapshot.plan_lengths), aims)
        self.motion = snapshot.motion
        self._bodies: Any = None  # the cache from which readers show the natural motion
        self.orders = {order.id: order for order in snapshot.orders}
        self._doubtful_orders = set(self.orders)  # those that may have no agent
        self._slot_by_id: tuple[Ints | None, dict[int, int]] = None, {}
        self.documents = {document.key: document for document in snapshot.documents}
        self.fences = {fence.id: fence for fence in snapshot.fences}
        self.edits = {(x, y): bool(shut) for x, y, shut in unpack_ints(snapshot.edits, 3).tolist()}
        self.ground_version = snapshot.ground_version  # rises with cells, fences, solid props
        self.last_order, self.last_fence = snapshot.last_order, snapshot.last_fence  # their ids
        self.groups = {group.number: group for group in snapshot.groups}
        self.controls = snapshot.controls
        self.people = {person.number: person for person in snapshot.people}  # those at pages
        self.applied = dict(snapshot.applied)  # each sender's latest number in the journal
        self.props = {prop.id: prop for prop in snapshot.props}
        self.errands = snapshot.errands.unpacked()  # by agent: those that are not yet planned
        self.steered = dict(snapshot.steered)  # by agent: whether it walks backwards
        self.poses = {agent: keyframes.unpack_keys(keys) for agent, keys in snapshot.poses}
        self.barred = unpack_ints(snapshot.barred, 4)  # the moves that no humanoid's pose fits
        self.cameras, self.hint = snapshot.cameras, snapshot.hint
        self._kind_sizes = np.array([kind.size for kind in self.kinds.values()], np.int32)

    @property
    def ids(self) -> Ints:
        return self.agents["id"]

    @property
    def sizes(self) -> Ints:
        return np.asarray(self._kind_sizes[self.agents["kind"]])

    @property
    def speeds(self) -> Floats:
        """In cells a second, before the terrain's factors."""
        own = self.agents["speed"]
        return np.where(own, own / THOUSANDTHS, self._kind_speeds.take(self.agents["kind"]))

    @property
    def humanoids(self) -> Longs:
        """Their slots."""
        ours = np.array([kind.body == "humanoid" for kind in self.kinds.values()])
        return np.flatnonzero(ours[self.agents["kind"]])

    @property
    def selection(self) -> Ints:
        """The window's, which scripts and clients share."""
        return self.selection_of(WINDOW)

    def selection_of(self, person: int) -> Ints:
        return self.ids.compress(self.agents["selected"] == seat_of(person))

    def person(self, number: int) -> changes.Person:
        if seat_of(number) != WINDOW:
            return self.people.get(number) or changes.Person(number)
        controls = self.controls
        return changes.Person(WINDOW, [*self.groups.values()], controls.undoable, controls.redoable)

    def slots(self, ids: ArrayLike) -> Longs:
        """The slots of those of the ids that are alive, in the order given."""
        if isinstance(ids, list) and len(ids) <= FEW_VALUES:
            return np.array(self._listed_slots(ids), np.int64)
        known = self.agents["id"]
        is_alike = isinstance(ids, np.ndarray) and ids.dtype == known.dtype
        wanted = np.asarray(ids, None if is_alike else np.int64).ravel()
        slots = known.searchsorted(wanted)
        found: Longs = slots[known.take(slots, mode="clip") == wanted] if len(known) else slots[:0]
        return found

    def _listed_slots(self, ids: list[Any]) -> list[int]:
        """The same as `slots`, without the cost of arrays."""
        if self._slot_by_id[0] is not (known := self.agents["id"]):
            self._slot_by_id = known, dict(zip(known.tolist(), range(len(known)), strict=True))
        by_id = self._slot_by_id[1]
        return [by_id[key] for key in ids if key in by_id]

    def kind_of(self, slot: int) -> Kind:
        return list(self.kinds.values())[int(self.agents["kind"][slot])]

    def positions(self, tick: float) -> Floats:
        """(x, y, z) of each agent's centre."""
        found = self.plans.positions(tick)
        found[:, :2] += (self.sizes[:, None] - 1) / 2
        return found

    def progress(self, tick: float) -> Ints:
        """How many of its route's points each agent has behind it."""
        return np.asarray(self.plans.rows[self.plans.current(tick), plans.PROGRESS])

    def homes(self) -> Ints:
        return np.stack([self.agents["home_x"], self.agents["home_y"]], axis=1)

    def is_idle(self, tick: float) -> bool:
        """Whether everyone is at rest, with nothing left to plan or to report."""
        last, phase = self.plans.last_rows(), self.agents["phase"]
        return bool(
            ((phase == IDLE) | (phase == STUCK)).all()
            and not self.errands
            and not any(
                any(d.velocity) and d.tick == self.tick >= tick for d in self.drives.values()
            )
            and (last[:, plans.ARRIVE] <= tick).all()
            and (last[:, plans.X : plans.Y + 1] == self.homes()).all()
        )

    def snapshot(self) -> Snapshot:
        """With natural motion it keeps the latest steps, since the bodies follow from them."""
        return self._snapshot(self.tick - REMEMBERED_TICKS * (self.motion == "natural"))

    def _snapshot(self, since_tick: int) -> Snapshot:
        kept, lengths = self.plans._kept(since_tick)
        rows, aims = self.plans.rows.take(kept, axis=0), self.plans.aims[kept]
        return Snapshot(
            terrain_hash=self.terrain_hash,
            terrain=self.terrain,
            cameras=self.cameras,
            hint=self.hint,
            kinds=self.kinds,
            seed=self.seed,
            sequence=self.sequence,
            tick=self.tick,
            agents={
                name: pack_ints(column)
                for name, column in self.agents.items()
                if name not in SPARSE_COLUMNS or column.any()
            },
            plan_rows=pack_ints(rows),
            plan_lengths=pack_ints(lengths),
            orders=list(self.orders.values()),
            fences=list(self.fences.values()),
            edits=pack_ints([(x, y, closed) for (x, y), closed in self.edits.items()]),
            ground_version=self.ground_version,
            last_order=self.last_order,
            last_fence=self.last_fence,
            groups=list(self.groups.values()),
            controls=self.controls,
            applied=list(self.applied.items()),
            documents=list(self.documents.values()),
            props=list(self.props.values()),
            errands=Errands.packed(self.errands),
            steered=list(self.steered.items()),
            poses=[(agent, keyframes.pack_keys(keys)) for agent, keys in self.poses.items()],
            barred=pack_ints(self.barred),
            people=list(self.people.values()),
            drives=list(self.drives.values()),
            queued=list(self.queued.values()),
            queues=list(self.queues.items()),
            plan_aims=aims.tobytes() if aims.any() else b"",
            motion=self.motion,
        )

    def digest(self) -> str:
        """Equal for equal states, however each was reached."""
        return digest_of(self._snapshot(self.tick))

    def apply(self, entry: Entry) -> None:
        self.tick = entry.tick
        for change in entry.changes:
            self.change(change, entry.submit.command if entry.submit else None)
        self.close(entry)

    def close(self, entry: Entry) -> None:
        """The bookkeeping that follows an entry's changes."""
        self.sequence = entry.sequence
        if entry.submit:
            self.applied.pop(entry.submit.sender, None)
            self.applied[entry.submit.sender] = entry.submit.number
            if len(self.applied) > REMEMBERED_SENDERS:
                others = (name for name in self.applied if name not in (SCRIPT, REPLAY))
                del self.applied[next(others)]
        if any(map(_may_orphan_an_order, entry.changes)):
            self._drop_unused_orders()

    def _drop_unused_orders(self) -> None:
        """And the documents that only they named."""
        keys, self._doubtful_orders = self._doubtful_orders & self.orders.keys(), set()
        if len(keys) > FEW_CHOICES:
            unused = keys.difference(self.agents["order"].tolist())
        else:
            unused = {key for key in keys if not np.count_nonzero(self.agents["order"] == key)}
        if unused:
            self.orders = self.orders.copy()
            if named := {self.orders.pop(key).document for key in unused} & self.documents.keys():
                for name in named - {order.document for order in self.orders.values()}:
                    del self.documents[name]

    def change(self, change: changes.Change, command: commands.Command | None = None) -> None:
        match change:
            case changes.Born():
                self._add_agents(unpack_ints(change.agents, 5))
            case changes.Died():
                self._remove_agents(self.slots(unpack_ints(change.agents)))
                _forget(
                    unpack_ints(change.agents), self.errands, self.steered, self.poses, self.drives
                )
                self._dequeue(unpack_ints(change.agents), only_first=False)
            case changes.Updated():
                slots = self.slots(unpack_ints(change.agents))
                self._update(change.column, slots, unpack_ints(change.values))
            case changes.Cut():
                slots = self.slots(unpack_ints(change.agents))
                last = self.plans._current_of(slots, unpack_ints(change.ticks) - 1)
                self._cut_plans(slots, last + 1)
                if self.poses:
                    self._end_poses(slots, self.plans.rows[last, plans.ARRIVE].clip(self.tick))
            case changes.Extended():
                assert isinstance(command, commands.Propose)
                self._take_up(command)
            case changes.Rebased():
                slots = self.slots(unpack_ints(change.agents))
                self.plans._set_progress(slots, unpack_ints(change.progress))
                self.agents["revision"][slots] += 1
            case changes.Ordered(order):
                self.orders[order.id] = order
                self._doubtful_orders.add(order.id)
                self.last_order = max(self.last_order, order.id)
            case changes.Written(document):
                self.documents[document.key] = document
            case changes.Noted():
                act = command.act if isinstance(command, commands.Store) else command
                assert isinstance(act, commands.Act)
                self.documents.update((document.key, document) for document in act.documents)
            case changes.Dropped(keys):
                self.documents = {k: v for k, v in self.documents.items() if k not in keys}
            case changes.Sent(errands):
                given = errands.unpacked()
                # A proposal for the errand that is replaced must not end the new one.
                self.agents["revision"][self.slots([*given.keys() & self.errands.keys()])] += 1
                self.errands.update(given)
            case changes.Steered(agent, backwards):
                self.steered[agent] = backwards
            case changes.Driven():
                self.drives[change.agent] = change
            case changes.Queued(agents, order):
                self.queued[order.id], self.last_order = order, max(self.last_order, order.id)
                for agent in unpack_ints(agents).tolist():
                    self.queues[agent] = [*self.queues.get(agent, ()), order.id]
            case changes.Dequeued():
                self._dequeue(unpack_ints(change.agents), change.only_first)
            case changes.Recalled():
                _forget(unpack_ints(change.agents), self.errands, self.steered, self.drives)
            case changes.Furnished(placed, removed):
                gone = [self.props.pop(key) for key in removed]
                self.props.update((prop.id, prop) for prop in placed)
                if any(prop.is_solid for prop in (*placed, *gone)):
                    self.barred = self.barred[:0]
                    self.ground_version += 1
            case changes.Posed():
                assert isinstance(command, commands.Pose)
                tracks, past = tracks_of(command), self.tick - REMEMBERED_TICKS
                for agent in unpack_ints(change.agents).tolist():
                    had = self.poses.get(agent, keyframes.NO_KEYS)
                    self.poses[agent] = keyframes.joined(had, tracks[agent], past)
            case changes.Barred(moves):
                self.barred = np.vstack([self.barred, unpack_ints(moves, 4)])
                self.ground_version += 1
            case changes.Edited():
                cells = map(tuple, unpack_ints(change.cells, 2).tolist())
                edited = dict.fromkeys(cells, change.closed)
                if change.restored:
                    for cell in edited:
                        self.edits.pop(cell, None)
                else:
                    self.edits.update(edited)
                self.ground_version += 1
            case changes.Fenced(fence):
                self.fences[fence.id] = fence
                self.last_fence = max(self.last_fence, fence.id)
                self.ground_version += 1
            case changes.Lifted():
                del self.fences[change.fence]
                self.ground_version += 1
            case changes.Grouped():
                self.groups[change.number] = change
            case changes.Person(number):
                self.people[number] = change
                if change == changes.Person(number):
                    del self.people[number]
            case changes.Restarted():
                snapshot = unpack(change.snapshot, Snapshot)
                self._load(msgspec.structs.replace(snapshot, terrain=self.terrain))
            case changes.Controls():
                self.controls = change

    def extensions_of(self, proposal: commands.Propose) -> tuple[list[int], list[Ints]]:
        """A proposal's slots, and the steps for each."""
        extensions = unpack_ints(proposal.extensions, 4)
        ends = np.cumsum(extensions[:, commands.STEP_COUNT])
        steps = np.split(unpack_ints(proposal.steps, plans.COLUMNS), ends)[:-1]
        return self.slots(extensions[:, commands.AGENT]).tolist(), steps

    def _take_up(self, proposal: commands.Propose) -> None:
        heads = unpack_ints(proposal.extensions, 4)
        slots = self.slots(heads[:, commands.AGENT])
        counts = heads[:, commands.STEP_COUNT].astype(np.int64)
        steps = unpack_ints(proposal.steps, plans.COLUMNS)
        self._extend_plans(slots, counts, steps, plans._aims_in(proposal.aims, len(steps)))
        if self.poses:
            departures = np.append(steps[:, plans.DEPART], 0)[np.cumsum(counts) - counts]
            self._end_poses(slots, np.where(counts, departures, np.inf))
        if self.errands:
            is_done = heads[:, commands.OUTCOME] == commands.ERRAND
            _forget(heads[is_done, commands.AGENT], self.errands)

    def _dequeue(self, agents: Ints, only_first: bool) -> None:
        if named := [agent for agent in agents.tolist() if agent in self.queues]:
            for agent in named:
                if (rest := self.queues.pop(agent)[1:]) and only_first:
                    self.queues[agent] = rest
            used = set[int]().union(*self.queues.values())
            self.queued = {key: order for key, order in self.queued.items() if key in used}

    def _end_poses(self, slots: Longs | list[int], ticks: ArrayLike) -> None:
        for agent, tick in zip(self.ids[slots].tolist(), np.ravel(ticks).tolist(), strict=True):
            if agent in self.poses:
                self.poses[agent] = keyframes.until(self.poses[agent], tick)
                if not len(self.poses[agent]):
                    del self.poses[agent]

    def _add_agents(self, born: Ints) -> None:
        ids, kinds, x, y, z = born.T
        given = {"id": ids, "kind": kinds, "home_x": x, "home_y": y}
        zeros, now = np.zeros_like(ids), np.full_like(ids, self.tick)
        for name, column in self.agents.items():
            self.agents[name] = np.concatenate([column, given.get(name, zeros)])
        self.plans.add(np.stack([now, now, x, y, z, zeros], axis=1))
        self._serials = np.concatenate([self._serials, self._born + np.arange(len(ids))])
        self._born += len(ids)
        self._keep(np.argsort(self.ids))

    def _update(self, column: changes.Column, slots: Longs, values: Ints) -> None:
        if column == "order":
            self._doubtful_orders.update(self.agents["order"][slots].tolist())
        self.agents[column][slots] = values

    def _remove_agents(self, slots: Longs) -> None:
        self._doubtful_orders.update(self.agents["order"][slots].tolist())
        self._keep(np.delete(np.arange(len(self.ids)), slots))

    def _cut_plans(self, slots: Longs, ends: Longs) -> None:
        self.plans.end[slots] = ends
        self.agents["revision"][slots] += 1

    def _extend_plans(self, slots: Longs, counts: Longs, steps: Ints, aims: ArrayLike) -> None:
        self.plans._append(slots, counts, steps, aims, self.tick - REMEMBERED_TICKS)
        self.agents["revision"][slots] += 1

    def _keep(self, slots: Longs) -> None:
        self.agents = {name: column[slots] for name, column in self.agents.items()}
        self._serials = self._serials[slots]
        self.plans.keep(slots)


def tracks_of(pose: commands.Pose) -> dict[int, Floats]:
    """Each agent's key frames."""
    heads = unpack_ints(pose.tracks, 3)
    keys = np.split(keyframes.unpack_keys(pose.keys), np.cumsum(heads[:, 2]))[:-1]
    return dict(zip(heads[:, 0].tolist(), keys, strict=True))


def _forget(agents: Ints, *tables: dict[int, Any]) -> None:
    for table in tables:
        for agent in agents.tolist() if table else ():
            table.pop(agent, None)


def _may_orphan_an_order(change: changes.Change) -> bool:
    reassigns = isinstance(change, changes.Updated) and change.column == "order"
    return reassigns or isinstance(change, changes.Died)
