"""Several people at once: each has a selection, groups and a history of their own."""

import json
import random

import numpy as np
import pytest

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import pack_floats, pack_ints, unpack_floats
from sketchpath.protocol.behaviours import Action, Alternative, Behaviour, Stage, behaviours_in
from sketchpath.protocol.messages import Submit
from sketchpath.protocol.scene import Scene
from sketchpath.protocol.state import State
from sketchpath.protocol.stored import documents_of
from sketchpath.protocol.values import Agent
from sketchpath.protocol.waypoints import Waypoints, read_waypoints
from sketchpath.services.autosave.ledger import SaveLedger
from sketchpath.services.autosave.scenes import format_scene, scene_as_played
from sketchpath.services.common import people
from sketchpath.services.common.people import NOBODY, WINDOW
from sketchpath.services.common.runtime.notices import Notices
from sketchpath.services.simulation import history
from sketchpath.services.simulation.rules import Rules
from tests.support.rig import Rig, block_of, circle, open_ground, play

A, B = 2, 3
TOP, BOTTOM = [1, 2], [3, 4]
CROWD = [*block_of(4, 4, 2, 2), *block_of(4, 14, 2, 2, first_id=3)]
UNDO, REDO = commands.Undo(), commands.Redo()


class Table:
    """The rules alone, with no planner, and a reader that follows their journal."""

    def __init__(self, rows=None):
        self.start = Rig(rows or open_ground(40, 20), CROWD).start
        self.rules, self.reader = Rules(self.start.snapshot), State(self.start.snapshot)
        self.world, self.journal = self.rules.world, []

    def do(self, person, *given):
        for command in given:
            number = len(self.journal) + 1
            entry = self.rules.enter(number, Submit("t", number, command, person=person))
            self.journal.append(entry)
            self.reader.apply(entry)
        assert self.reader.digest() == self.world.digest()
        return entry

    def goal_of(self, agent):
        order = self.world.orders.get(self.world.agents["order"][self.world.slots([agent])[0]])
        return tuple(unpack_floats(order.route, 2)[-1]) if order and order.route else None

    def told(self, person):
        notices = Notices(person)
        notices.hear(self.journal[-1], 0)
        return [notice.text for notice in notices.current(0)]


@pytest.fixture
def table():
    return Table()


def send(agents, x, y):
    return commands.Assign([commands.Assignment(agents, pack_floats([(x, y)]))])


def teach(*names):
    stages = [Stage([Alternative([], Action("sit"))])]
    taught = [Behaviour(kind="", name=name, stages=stages) for name in names]
    return commands.Store(documents_of(taught, None))


def test_each_draws_for_their_own_selection():
    script = [
        {"t": 0, "person": A, "stroke": circle(4.5, 4, 3)},
        {"t": 0, "person": B, "stroke": circle(4.5, 14, 3)},
        {"t": 0, "person": A, "stroke": [[5, 4], [30, 4]]},
    ]
    outcome = play(open_ground(40, 20), CROWD, script)
    assert outcome.have_gathered(TOP, 30, 4)
    assert [outcome.end(agent) for agent in BOTTOM] == [(4, 14), (5, 14)]


def test_whoever_takes_agents_gets_them_and_only_the_other_is_told(table):
    table.do(A, commands.Select([1, 2, 3]))
    table.do(B, commands.Select(BOTTOM))
    assert [table.world.selection_of(each).tolist() for each in (A, B, WINDOW)] == [TOP, BOTTOM, []]
    assert [table.told(each) for each in (A, B, WINDOW)] == [["Pink took 1 of your agents"], [], []]
    table.do(A, send(TOP, 30, 4), commands.Select([]))
    table.do(B, send(TOP, 30, 14))
    assert table.told(A) == ["Pink gave an order to 2 of your agents"]


def test_a_client_selects_for_the_window_and_leaves_the_pages_alone(table):
    table.do(A, commands.Select(TOP))
    table.do(NOBODY, commands.Select(BOTTOM))
    assert table.world.selection.tolist() == table.world.selection_of(WINDOW).tolist() == BOTTOM
    assert table.world.selection_of(A).tolist() == TOP


def test_groups_and_refusals_are_each_persons_own(table):
    table.do(A, commands.Select(TOP), commands.Group(1, store=True), commands.Select([]))
    assert table.do(B, commands.Group(1)).refusal
    assert (table.told(A), table.told(B)) == ([], ["Nothing is stored as group 1"])
    table.do(A, commands.Group(1))
    assert table.world.selection_of(A).tolist() == TOP


def test_stop_without_a_selection_spares_other_peoples_agents(table):
    table.do(B, send([3], 30, 14), commands.Select([4]))
    table.do(NOBODY, send([2], 30, 4))
    assert people.stopped_by(table.world, A).tolist() == TOP


def test_undo_takes_back_ones_own_order(table):
    table.do(A, send(TOP, 30, 4))
    table.do(B, send(BOTTOM, 30, 14))
    table.do(A, UNDO)
    assert (table.goal_of(1), table.goal_of(3)) == (None, (30, 14))
    assert table.do(A, UNDO).refusal


@pytest.mark.parametrize("other", [B, WINDOW, NOBODY])
def test_undo_and_redo_leave_someone_elses_later_order(table, other):
    table.do(A, send(TOP, 30, 4))
    table.do(other, send([2], 20, 10))
    table.do(A, UNDO)
    assert (table.goal_of(1), table.goal_of(2)) == (None, (20, 10))
    assert "1 agent left to" in table.told(A)[0]
    table.do(other, send([1], 20, 12))
    table.do(A, REDO)
    assert (table.goal_of(1), table.goal_of(2)) == ((20, 12), (20, 10))


def test_an_order_that_was_itself_undone_is_not_in_the_way(table):
    table.do(A, send(TOP, 30, 4))
    table.do(B, send(TOP, 20, 10), UNDO)
    assert people.directors_of(table.world).tolist() == [A, A, NOBODY, NOBODY]
    table.do(A, UNDO)
    assert table.goal_of(1) is None


def test_a_later_order_stands_even_once_it_is_too_old_to_undo(table, monkeypatch):
    monkeypatch.setattr(history, "DEPTH", 2)
    table.do(A, send(TOP, 30, 4))
    table.do(B, send(TOP, 20, 10), send(BOTTOM, 9, 9), send(BOTTOM, 8, 8))
    table.do(A, UNDO)
    assert table.goal_of(1) == (20, 10)


def test_undo_keeps_what_others_have_taught_and_placed_since(table):
    table.do(A, teach("nap"))
    table.do(B, teach("nap", "rest"))
    table.do(A, UNDO)
    assert [each.name for each in behaviours_in(table.world.documents)] == ["rest"]
    table.do(A, REDO)
    assert {each.name for each in behaviours_in(table.world.documents)} == {"nap", "rest"}
    table.do(A, commands.Store(documents_of(None, Waypoints([(1, 1)]))))
    more = Waypoints([(1, 1), (2, 2), (3, 3)], one_way=[("A", "B"), ("B", "C")])
    table.do(B, commands.Store(documents_of(None, more)))
    table.do(A, UNDO)
    left = Waypoints([(2, 2), (3, 3)], one_way=[("A", "B")])
    assert read_waypoints(table.world.documents) == left


def test_a_person_can_undo_adding_removing_and_painting():
    table = Table(["." * 39 + "@"] * 20)
    table.do(WINDOW, send(TOP, 30, 4), commands.Spawn([Agent(9, (20, 10))]), commands.Remove([1]))
    table.do(WINDOW, commands.Block(pack_ints([(9, 9)])))
    table.do(WINDOW, commands.Block(pack_ints([(9, 9), (39, 0)]), closed=False), UNDO)
    assert table.world.edits == {(9, 9): True}
    table.do(WINDOW, UNDO, UNDO, UNDO)
    assert (table.world.edits, table.world.ids.tolist()) == ({}, [1, 2, 3, 4])
    assert table.goal_of(1) == (30, 4)
    table.do(WINDOW, *[REDO] * 4)
    assert table.world.ids.tolist() == [2, 3, 4, 9]
    assert table.world.edits == {(9, 9): False, (39, 0): False}


def test_one_brought_back_to_a_taken_cell_stands_beside_it(table):
    table.do(A, commands.Remove([1]))
    table.do(B, commands.Spawn([Agent(9, (4, 4))]))
    table.do(A, UNDO)
    assert np.abs(table.world.homes()[0] - (4, 4)).sum() == 1


def test_a_scripts_undo_still_passes_over_what_it_added(table):
    table.do(NOBODY, send(TOP, 30, 4), commands.Spawn([Agent(9, (20, 10))]), UNDO)
    assert (table.goal_of(1), 9 in table.world.ids) == (None, True)


def test_a_saved_script_and_a_restart_know_who_did_what(table):
    table.do(A, commands.Remove([1]), UNDO, send(TOP, 30, 4))
    table.do(B, send(BOTTOM, 30, 14))
    table.do(A, UNDO)
    ledger = SaveLedger(table.start)
    for entry in table.journal:
        ledger.enter(entry)
    script = json.loads(format_scene(scene_as_played(ledger, Scene("test"))))["script"]
    outcome = play(open_ground(40, 20), CROWD, script)
    assert {outcome.end(agent) for agent in TOP} == {(4, 4), (5, 4)}
    assert outcome.have_gathered(BOTTOM, 30, 14)
    table.do(WINDOW, commands.Restart())
    assert [each.person for each in table.rules.history.to_replay] == [A, A, A, B, A]


def test_only_so_many_people_are_remembered(table):
    table.do(A, commands.Select(TOP), commands.Stop(TOP))
    for person in range(B, B + history.MOST_PAGES):
        table.do(person, commands.Stop(BOTTOM))
    assert (len(table.world.people), len(table.world.selection_of(A))) == (history.MOST_PAGES, 0)


@pytest.mark.parametrize("seed", range(6))
def test_no_undo_or_redo_changes_an_order_that_another_gave_later(table, seed):
    rng, latest = random.Random(seed), {}  # by agent: who last ordered it, and where to
    for number in range(120):
        person, ids = rng.choice([WINDOW, A, B]), table.world.ids.tolist()
        some, cell = rng.sample(ids, min(2, len(ids))), (rng.randrange(40), rng.randrange(20))
        others = [
            commands.Remove(some[:1]),
            commands.Spawn([Agent(10 + number, cell)]),
            commands.Block(pack_ints([cell]), rng.random() < 0.5),
            commands.Enclose(pack_ints([(30, rng.randrange(20))])),
            commands.Lift(list(table.world.fences)[:1]),
            teach(*rng.sample("abc", 2)),
        ]
        command = rng.choice([send(some, *cell)] * 3 + [UNDO] * 3 + [REDO] * 2 + others)
        if table.do(person, command).refusal:
            continue
        if isinstance(command, commands.Assign):
            latest |= dict.fromkeys(some, (person, cell))
        elif isinstance(command, commands.Remove):
            latest.pop(some[0] if some else None, None)
        elif command in (UNDO, REDO):
            latest = {agent: order for agent, order in latest.items() if order[0] != person}
        assert {a: table.goal_of(a) for a in latest} == {a: at for a, (_, at) in latest.items()}
