"""`sketchpath template`: the saved formations."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.files import cause_of

app = typer.Typer(help="List, add and remove formation templates.", no_args_is_help=True)
MOST_CHARACTERS = 64


@app.command("list")
def list_all() -> None:
    """Show every template, and the folder of your own."""
    from sketchpath.services.formation.templates import read_templates, templates_folder

    found, complaints = read_templates(templates_folder())
    for name, template in found.items():
        print(f"{name!r}: {1 + len(template.children)} drawing{'s' * bool(template.children)}")
    print(*complaints, f"yours are in {templates_folder()}", sep="\n", file=sys.stderr)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="If it is taken, the drawing becomes a child.")],
    file: Annotated[Path, typer.Argument(help="A PNG silhouette, or drawings as JSON Lines.")],
) -> None:
    """Add a template."""
    from sketchpath.services.formation.drawings_file import read_drawings
    from sketchpath.services.formation.silhouettes import outlines_in
    from sketchpath.services.formation.templates import save, templates_folder

    if not 0 < len(name) <= MOST_CHARACTERS or not name.isprintable():
        raise BadInput(f"{name!r}: a name has 1 to {MOST_CHARACTERS} printable characters")
    is_picture = file.suffix.lower() == ".png"
    drawings = [outlines_in(file)] if is_picture else [s for _, s in read_drawings(file)]
    if not drawings:
        raise BadInput(f"{file}: holds no drawing")
    for strokes in drawings:
        save(templates_folder(), name, strokes)


@app.command()
def remove(name: str) -> None:
    """Remove one of your own, or the children that you gave to a shipped one."""
    from sketchpath.services.formation.templates import file_of, templates_folder

    path = file_of(templates_folder(), name)
    try:
        path.unlink()
    except FileNotFoundError:
        raise BadInput(f"{path.parent}: you have saved no template named {name!r}") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot be removed: {cause_of(error)}") from None
