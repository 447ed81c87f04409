"""Random maps, orders, changes and network faults: never a collision, and every run ends."""

import numpy as np
import pytest

from sketchpath.protocol.messages import Entry, Submit
from sketchpath.services.planner.core import Planner
from tests.support.cases import sweep
from tests.support.rig import Rig, circle

KINDS = {
    "slow": {"speed": 1.3},
    "fast": {"speed": 11},
    "cart": {"speed": 2, "size": 2},
    "wagon": {"speed": 5, "size": 3},
}


def random_scene(seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(8, 32, 2)
    ground = random.random((height, width)) > random.choice([0, 0.08, 0.25])
    for x in random.integers(width, size=random.integers(3)):
        ground[:, x] = random.random(height) < 0.2
    ground[0, 0] = True
    agents, free = [{"id": 0, "at": [0, 0]}], ground.copy()
    free[0, 0] = False
    for number in range(1, random.integers(2, 80)):
        kind = random.choice([None, *KINDS], p=[0.6, 0.12, 0.12, 0.11, 0.05])
        size = KINDS.get(kind, {}).get("size", 1)
        x, y = random.integers([width - size + 1, height - size + 1]).tolist()
        if free[y : y + size, x : x + size].all():
            free[y : y + size, x : x + size] = False
            agents.append({"id": number, "at": [x, y], "kind": kind})
    alive = [agent["id"] for agent in agents]
    times = np.sort(random.uniform(0, 12, random.integers(2, 12))).round(2).tolist()
    script = [{"t": t} | random_step(random, alive, (width, height)) for t in times]
    return ground, agents, script


def random_step(random, alive, size):
    def points(count):
        return random.uniform(0, np.subtract(size, 1), (count, 2)).round(1).tolist()

    some = [agent for agent in alive if random.random() < 0.5] or alive[:1]
    cells = np.rint(points(random.integers(1, 12))).astype(int).tolist()
    loop = circle(*points(1)[0], random.uniform(1, 6))
    steps = [
        {"order": {"agents": some, "path": points(random.integers(2, 6))}},
        {
            "order": {"agents": some, "path": points(2)},
            "staging": {"stagger": 2, "speed_variation": 0.3},
        },
        {"order": {"agents": some, "goal": points(1)[0]}},
        {"order": {"agents": some, "area": loop}},
        {"select": some},
        {"stroke": points(random.integers(1, 5))},
        {"stroke": loop},
        {"stroke": loop if random.random() < 0.5 else points(2), "mode": "fence"},
        {"block": cells},
        {"unblock": cells},
        {"stop": some},
        {"remove": some[:2]},
        {"undo": True},
        {"redo": True},
    ]
    weights = np.array([6, 2, 2, 2, 2, 2, 1, 1, 3, 1, 1, 1, 1.5, 0.5])
    return steps[random.choice(len(steps), p=weights / weights.sum())]


def assert_replicas_agree(rig):
    for role in ("planner", "sketch", "input"):
        replica = rig.cores[role].replica
        rig.run_until(lambda replica=replica: replica.state.sequence == rig.world.sequence, 0.05)
        assert replica.state.digest() == rig.world.digest()


@pytest.mark.parametrize("seed", sweep(range(40), quick=5))
def test_any_script_ends_at_rest_with_no_collision_and_no_refused_plan(seed):
    rig = Rig(*random_scene(seed), kinds=KINDS)
    outcome = rig.run()
    assert rig.world.is_idle(rig.world.tick)
    assert not [e.refusal for e in rig.journal if e.refusal and e.submit.is_proposal]
    assert all(event.reason for event in outcome.events("stuck"))
    assert_replicas_agree(rig)


@pytest.mark.parametrize("seed", sweep(range(100, 115), quick=3))
def test_plans_that_are_delayed_dropped_or_repeated_cause_no_collision(seed):
    random = np.random.default_rng(seed)

    def network(message, receiver):
        from_planner = isinstance(message, Submit) and message.is_proposal
        if not (from_planner or (receiver == "planner" and isinstance(message, Entry))):
            return [0]
        return random.exponential(0.15, random.choice([0, 1, 1, 1, 1, 2])).tolist()

    rig = Rig(*random_scene(seed), kinds=KINDS, clock="live", network=network)
    rig.run_until(lambda: rig.now > 5, 0.03)
    rig.cores["planner"] = Planner("another planner")
    rig.run_until(lambda: rig.now > 14, 0.03)
    rig.run_until(lambda: rig.world.is_idle(1e9), 0.2)
    rig.world.tick = max(rig.world.tick, int(rig.world.plans.last_rows()[:, 1].max(initial=0)))
    rig.journal.append(rig.cores["simulation"].rules.enter(rig.world.tick, None))
    rig.outcome()
