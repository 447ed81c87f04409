"""Taking behaviours from files into a scene, under the names that its kinds have."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from sketchpath.protocol.behaviours import Behaviour, Percept, Stage
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.props import Prop
from sketchpath.protocol.scene import Scene
from sketchpath.services.common.documents.behaviour_files.files import read_behaviours

Renames = Mapping[str | None, str]  # by the files' name without case; None is any CharacterName


def final_behaviours(scene: Scene) -> list[Behaviour]:
    """Those that it has once its script is over."""
    steps = sorted(scene.script, key=lambda step: step.t)
    sets = [step.behaviours for step in steps if step.behaviours is not None]
    return [scene.behaviours, *sets][-1]


def read_for(
    names: list[str], files: list[Path], renames: Renames, advice: str
) -> dict[str, Behaviour]:
    """For these kinds, by the place where each was found.

    The advice is for a file that names another kind, which takes the place of its `{}`.
    """
    kinds = {"": "", **{name.casefold(): name for name in names}}
    found: dict[tuple[str, str], tuple[str, Behaviour]] = {}
    for file in files:
        for line, read in read_behaviours(file):
            behaviour, where = _renamed(read, renames), f"{file}: line {line}"
            if behaviour.key[0] not in kinds:
                known = ", ".join(filter(None, names)) or "only the default"
                raise BadInput(
                    f"{where}: the scene has no kind {behaviour.kind!r} (it has {known}); "
                    + advice.format(read.kind)
                )
            behaviour = replace(behaviour, kind=kinds[behaviour.key[0]])
            first, other = found.setdefault(behaviour.key, (where, behaviour))
            if other != behaviour:
                raise BadInput(f"{where}: {title_of(behaviour)} is given already, in {first}")
    return {f"{where}: {title_of(each)}": each for where, each in found.values()}


def merged(had: list[Behaviour], new: dict[str, Behaviour], may_replace: bool) -> list[Behaviour]:
    found = {behaviour.key: behaviour for behaviour in had}
    for where, behaviour in new.items():
        if found.get(behaviour.key, behaviour) != behaviour and not may_replace:
            raise BadInput(f"{where} differs from the scene's; --replace takes this one")
        found[behaviour.key] = behaviour
    return list(found.values())


def absent_targets(
    behaviours: Iterable[Behaviour], kinds: Iterable[str], props: Collection[Prop]
) -> list[str]:
    """The target types that none of these kinds and props has."""
    names = ["", *kinds, *(p.shape for p in props), *(p.name or "" for p in props)]
    present = set(map(str.casefold, names))
    wanted = {p.target for each in behaviours for p in _percepts(each) if p.type == "target"}
    return sorted(name for name in wanted if name.casefold() not in present)


def title_of(behaviour: Behaviour) -> str:
    return f"{behaviour.name!r} of {repr(behaviour.kind) if behaviour.kind else 'the default kind'}"


def _percepts(behaviour: Behaviour) -> Iterator[Percept]:
    yield from behaviour.ground
    for stage in behaviour.stages:
        for alternative in stage.alternatives:
            yield from alternative.percepts


def _renamed(behaviour: Behaviour, renames: Renames) -> Behaviour:
    kind = renames.get(behaviour.key[0], renames.get(None, behaviour.kind))
    names = {**renames, behaviour.key[0]: kind} if kind != behaviour.kind else renames

    def aimed(percepts: list[Percept]) -> list[Percept]:
        return [
            replace(p, target=names.get(p.target.casefold(), p.target)) if p.type == "target" else p
            for p in percepts
        ]

    stages = [
        Stage([replace(each, percepts=aimed(each.percepts)) for each in stage.alternatives])
        for stage in behaviour.stages
    ]
    return replace(behaviour, kind=kind, ground=aimed(behaviour.ground), stages=stages)
