"""Behaviours as a scene writes them, and watching minds in a run."""

from sketchpath.protocol.values import TICKS_PER_SECOND
from sketchpath.services.common.documents import minds


def sees(target, radius=20, **more):
    return {"target": target, "radius": radius, **more}


def does(animation, *percepts, **action):
    return {"percepts": list(percepts), "action": {"animation": animation, **action}}


def behaviour(kind, name, *stages, **more):
    """A stage is an alternative, or a list of them. It is wanted at once unless it says so."""
    stages = [{"alternatives": each if isinstance(each, list) else [each]} for each in stages]
    return {"kind": kind, "name": name, "threshold": 0, "stages": stages, **more}


def forage(kind="pigeon", **more):
    walk = does("walk", sees("food"), steering="pursuit")
    eat = does("eat", sees("food", 0.4, range_degrees=40), influence="destroy")
    return behaviour(kind, "forage", walk, eat, ground=[sees("food")], **more)


def food(*cells):
    return [{"shape": "food", "at": list(cell), "id": n} for n, cell in enumerate(cells, start=1)]


def cast(**places):
    """Agents by kind, with ids from 1."""
    pairs = [(kind, cell) for kind, cells in places.items() for cell in cells]
    return [{"id": n, "at": list(at), "kind": kind} for n, (kind, at) in enumerate(pairs, start=1)]


def doing(state):
    """By agent: its behaviour's name and its stage, or None."""
    read = minds.read(state)
    rows = read.table[:, [minds.ID, minds.BEHAVIOUR, minds.STAGE]].tolist()
    return {agent: (read.behaviours[n].name, stage) if n >= 0 else None for agent, n, stage in rows}


def run_to(rig, seconds):
    rig.run_until(lambda: rig.world.tick >= seconds * TICKS_PER_SECOND)


def story(rig, agent):
    """Runs to the end. Returns each thing that the agent turned to, with the time."""
    told = []

    def note():
        if minds.DOCUMENT in rig.world.documents:
            now = doing(rig.world).get(agent)
            if not told or told[-1][1] != now:
                told.append((rig.world.documents[minds.DOCUMENT].version / TICKS_PER_SECOND, now))
        return rig.world.controls.finished

    rig.run_until(note)
    return told
