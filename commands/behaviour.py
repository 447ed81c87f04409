"""`sketchpath behaviour`: a scene's behaviours, to and from files of their own."""

import json
import os
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from typer import Argument, Option

from sketchpath.commands.flags import AsJson
from sketchpath.maps.formats import BUNDLED, SCENE_SUFFIX, locate
from sketchpath.protocol._inputs import noting_inputs
from sketchpath.protocol._overwriting import Output, check_outputs
from sketchpath.protocol.documents import parse_json
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import (
    read_bytes,
    read_text,
    write_atomically,
)
from sketchpath.protocol.scene import Scene, scene_from_json

app = typer.Typer(help="List, export and import a scene's behaviours.", no_args_is_help=True)
SceneName = Annotated[str, Argument(metavar="SCENE", help="A scene file, or a bundled name.")]
KIND_HELP = "THEIRS=OURS renames a character or a target; a name alone is the kind for all files."
KIND_ADVICE = 'say which is meant with --kind "{}=KIND"'


class BehaviourFormat(StrEnum):
    text = "text"
    xml = "xml"


@app.command("list")
def list_all(scene_name: SceneName, as_json: AsJson = False) -> None:
    """Show each behaviour and its stages."""
    from sketchpath.services.common.documents.behaviour_files.merging import (
        final_behaviours,
        title_of,
    )
    from sketchpath.services.common.documents.minds import summary

    path, _, scene = _open(scene_name)
    behaviours = final_behaviours(scene)
    if as_json:
        print(json.dumps(msgspec.to_builtins(behaviours)))
    elif not behaviours:
        print(f"{path} has no behaviours", file=sys.stderr)
    for behaviour in [] if as_json else behaviours:
        print(f"{title_of(behaviour)}: {summary(behaviour.stages)}")


@app.command()
def export(
    scene_name: SceneName,
    folder: Annotated[Path, Argument(help="It gets a file for each behaviour.")],
    form: Annotated[
        BehaviourFormat, Option("--format", help="Tagged text, or XML.")
    ] = BehaviourFormat.text,
    name: Annotated[str | None, Option(help="Only the behaviours with this name.")] = None,
    replace: Annotated[bool, Option("--replace", help="Write over files that differ.")] = False,
) -> None:
    """Write the behaviours as tagged text or XML, and print the files' names."""
    from sketchpath.services.common.documents.behaviour_files.files import files_of
    from sketchpath.services.common.documents.behaviour_files.merging import final_behaviours

    path, _, scene = _open(scene_name)
    behaviours, suffix = final_behaviours(scene), ".xml" if form == BehaviourFormat.xml else ".txt"
    if folder.suffix.lower() in (".txt", ".xml") and not folder.is_dir():
        raise BadInput(f"{folder}: give a folder, which gets a file for each behaviour")
    pairs = zip(files_of(behaviours, suffix).items(), behaviours, strict=True)
    files = {
        folder / file_name: data
        for (file_name, data), behaviour in pairs
        if name is None or name.casefold() == behaviour.name.casefold()
    }
    if not files:
        raise BadInput(f"{path}: has no behaviour" + (f" named {name!r}" if name else "s"))
    check_outputs([Output(out, "a behaviour") for out in files], _files_of(path, scene))
    for out, data in files.items():
        if not replace and out.is_file() and read_bytes(out) != data:
            raise BadInput(f"{out}: exists, and holds something else; --replace writes over it")
    for out, data in files.items():
        with write_atomically(out) as file:
            file.write(data)
        print(out)


@app.command("import")
def take_in(
    scene_name: SceneName,
    files: Annotated[list[Path], Argument(help="Tagged text or XML.")],
    kind: Annotated[list[str] | None, Option(help=KIND_HELP)] = None,
    out: Annotated[Path | None, Option(help="Write the scene here, and not in its place.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace those of the same name.")] = False,
) -> None:
    """Add behaviours to a scene. Either all of them go in, or the scene stays as it was."""
    from sketchpath.maps.make_bundled import format_scene
    from sketchpath.services.common.documents.behaviour_files.merging import (
        absent_targets,
        merged,
        read_for,
    )
    from sketchpath.services.common.documents.minds import summary

    path, document, scene = _open(scene_name)
    if out is None and path.resolve().parent == BUNDLED.resolve():
        raise BadInput(f"{scene_name}: a bundled scene is not changed; give --out FILE")
    new, out = read_for(list(scene.kinds), files, _renames(kind or []), KIND_ADVICE), out or path
    check_outputs([Output(out, "the scene", may_replace=path)], [*files, *_files_of(path, scene)])
    # A step that replaces the whole set would take them away again.
    sets = [scene.behaviours, *(step.behaviours for step in scene.script)]
    for written, had in zip([document, *document.get("script", [])], sets, strict=True):
        if had is not None:
            written["behaviours"] = msgspec.to_builtins(merged(had, new, replace))
    _move(document, path.parent, out)
    text = format_scene(document)
    scene_from_json(json.loads(text), out)
    with write_atomically(out) as file:
        file.write(text.encode())
    props = [*scene.props, *(prop for step in scene.script for prop in step.place or [])]
    for where, behaviour in new.items():
        print(f"{where}: {summary(behaviour.stages)}")
        for target in absent_targets([behaviour], scene.kinds, props):
            print(f"{where} looks for {target!r}, and the scene has none", file=sys.stderr)


def _open(name: str) -> tuple[Path, Any, Scene]:
    path = locate(name, suffixes=(SCENE_SUFFIX,))
    document = parse_json(read_text(path), path)
    return path, document, scene_from_json(document, path)


def _files_of(path: Path, scene: Scene) -> list[Path]:
    """All that the scene is made from, even if it does not open as it is."""
    from sketchpath.maps.scenes import load_scene

    with noting_inputs() as read, suppress(BadInput):
        load_scene(str(path))
    named = filter(None, (scene.map, scene.agents_from, scene.map_options.mask))
    return [path, *read, *filter(os.path.isfile, (path.parent / name for name in named))]


def _renames(flags: list[str]) -> dict[str | None, str]:
    parts = (flag.partition("=") for flag in flags)
    return {
        left.casefold() if sign else None: right if sign else left for left, sign, right in parts
    }


def _move(document: dict[str, Any], folder: Path, out: Path) -> None:
    """Makes the scene's relative paths count from where it goes."""
    options, home = document.get("map_options", {}), out.parent.resolve()
    for holder, key in ((document, "map"), (document, "agents_from"), (options, "mask")):
        is_relative = holder.get(key) and not Path(holder[key]).is_absolute()
        if is_relative and folder.resolve() != home and (file := folder / holder[key]).is_file():
            same_drive = file.resolve().anchor == home.anchor
            moved = os.path.relpath(file.resolve(), home) if same_drive else file.resolve()
            holder[key] = Path(moved).as_posix()
