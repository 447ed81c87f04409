"""What `run` offers someone who draws: the pen page, and the keeping of their work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sketchpath.commands.flags import with_flags
from sketchpath.protocol.bus import Address
from sketchpath.services.common.runtime.setup import Options

if TYPE_CHECKING:
    from sketchpath.services.autosave.places import SceneFiles
    from sketchpath.services.common.runtime.runfiles import Start
    from sketchpath.services.common.runtime.web_address import WebAddress

LOOPBACK = "127.0.0.1:0"


@dataclass(frozen=True)
class DrawingOptions:
    web_listen: str | None = None
    save: Path | None = None
    save_script: Path | None = None
    web_address: "WebAddress | None" = None  # of the run that this one follows


def _option(*names: str, text: str, metavar: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Pens and saving")


def drawing_flags(
    web: Annotated[
        bool, _option("--web", text="Serve the pen page, and print its address.")
    ] = False,
    web_listen: Annotated[
        str | None, _option(metavar="HOST:PORT", text="Serve it there, and not on loopback.")
    ] = None,
    save: Annotated[
        Path | None,
        _option(metavar="FILE", text="Where Save, or a headless run's end, puts the scene."),
    ] = None,
    save_script: Annotated[
        Path | None, _option(metavar="FILE", text="The same for the script of all that was done.")
    ] = None,
) -> DrawingOptions:
    return DrawingOptions(LOOPBACK if web and web_listen is None else web_listen, save, save_script)


takes_drawing_options = with_flags("drawing", drawing_flags)


@contextmanager
def attending(
    drawing: DrawingOptions, places: "SceneFiles", start: "Start", folder: Path, options: Options
) -> Iterator[Callable[[Address], None]]:
    """Enter before the stack starts. Yields what to call once it is ready."""
    from sketchpath.services.autosave.service import keeping_work
    from sketchpath.services.supervisor.web_link import inviting

    with (
        inviting(drawing.web_listen, folder, drawing.web_address) as invite,
        keeping_work(start, places, folder, options) as keep,
    ):

        def on_ready(address: Address) -> None:
            keep(address)
            invite()

        yield on_ready
