"""New, Open, Save as and the exports. The launcher does the reading and the writing."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame

from sketchpath.maps.formats import MAP_SUFFIX, SCENE_SUFFIX
from sketchpath.protocol.messages import Entry, Export, Exporting, Message, Open, PenSample, Save
from sketchpath.services.common.shots.cameras import key_of
from sketchpath.services.common.tools.buttons import EXPORTS
from sketchpath.services.common.tools.icons import CROSS, ICONS, arc, line
from sketchpath.services.viewer.features.feature import Feature, Grip
from sketchpath.services.viewer.features.files import lists
from sketchpath.services.viewer.features.files.chooser import Choice, Chooser
from sketchpath.services.viewer.features.files.lists import Listed
from sketchpath.services.viewer.input.actions import UiAction, action_of, opening
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.layers import Layer
from sketchpath.services.viewer.ui.naming import Typing
from sketchpath.services.viewer.ui.scrubber import is_replay
from sketchpath.services.viewer.ui.toolbar import ToolbarLayout

PAGE = [line(6, 3, 14, 3, 19, 8, 19, 21, 6, 21, 6, 3), line(14, 3, 14, 8, 19, 8)]
FOLDER = [line(3, 19, 3, 5, 9, 5, 11, 8, 21, 8, 21, 19, 3, 19)]
CLOCK = [arc(12, 12, 9), line(12, 7, 12, 12, 16, 14)]
HILLS = [line(2, 19, 9, 7, 13, 14, 16, 10, 22, 19, 2, 19)]
SPARKLE = [line(12, 3, 14, 10, 21, 12, 14, 14, 12, 21, 10, 14, 3, 12, 10, 10, 12, 3)]
WALKER = [
    arc(12, 4, 2),
    line(12, 7, 12, 14, 7, 22),
    line(12, 14, 17, 22),
    line(7, 13, 12, 8, 17, 12),
]
SILENT_SECONDS = 3.0  # after which an export counts as over


class FilesFeature(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chooser: Chooser | None = None
        self._folder = Path.cwd()
        self._name: Typing | None = None  # while saving under another
        self._confirmed: Path | None = None  # the file that the next tap replaces
        self._clean = self._walk = True
        self._export: tuple[Exporting, float] | None = None  # and when that was heard

    def actions(self) -> dict[str, UiAction]:
        def menu(label: str, tip: str, run: Callable[[], object], key: str = "") -> UiAction:
            icon = {"New": PAGE, "Open": FOLDER, "Recent": CLOCK, "Scenes": HILLS}.get(label)
            return UiAction(
                label,
                tip,
                lambda s: is_replay(s) or run(),
                key,
                is_possible=lambda s: not is_replay(s),
                icon=icon or ICONS["save"],
            )

        def switch(
            label: str, tip: str, name: str, icon: list[list[tuple[float, float]]]
        ) -> UiAction:
            def is_on(_: Session) -> bool:
                return bool(getattr(self, name))

            return UiAction(
                label, tip, lambda s: setattr(self, name, not is_on(s)), "", is_on, icon=icon
            )

        maps, scenes = partial(lists.bundled, MAP_SUFFIX), partial(lists.bundled, SCENE_SUFFIX)
        # fmt: off
        return {
            "file": opening("file", "File", "New, open, save and export", FOLDER),
            "new": menu("New", "An empty scene on a bundled map",
                        lambda: self._offer("Begin on which map?", maps(), True), "ctrl+n"),
            "open": menu("Open", "A scene or a map; or drop its file on the window",
                         lambda: self._browse(self._folder), "ctrl+o"),
            "recent": menu("Recent", "The files that you opened or saved lately",
                           lambda: self._offer("Recent files", lists.recent())),
            "scenes": menu("Scenes", "The bundled scenes",
                           lambda: self._offer("Bundled scenes", scenes())),
            "save as": menu("Save as", "Save the shot under another name", self._begin_saving,
                            "ctrl+shift+s"),
            "clean": switch("Clean", "A video has no rings, routes or labels", "_clean", SPARKLE),
            "walk": switch("Walk", "In glTF the figures swing their limbs", "_walk", WALKER),
            "cancel export": UiAction("Cancel", "Stop the export, and write no file",
                                      lambda s: s.outbox.append(Export(s.replica.name, "cancel")),
                                      is_possible=lambda _: self._export, icon=CROSS),
            **{f"export {name}": self._export_action(name) for name in EXPORTS},
        }
        # fmt: on

    def _export_action(self, name: str) -> UiAction:
        def run(s: Session) -> None:
            key = key_of(s.rig.camera, s.rig.terrain, 0.0)
            camera = s.camera if any(track.name == s.camera for track in s.cameras) else ""
            filming = camera, key, self._clean, self._walk, s.editor is not None, s.cameras
            span = (s.editor.from_seconds, s.editor.until_seconds) if s.editor else (0.0, None)
            s.outbox.append(Export(s.replica.name, name, *filming, *span))

        return replace(
            action_of(f"export {name}", run),
            is_possible=lambda s: not s.editor or s.editor.taking_seconds is None,
        )

    def hint(self) -> str | None:
        if self.chooser:
            return ""
        return (
            f"Exporting {self._export[0].name}: {self._export[0].share:.0%}"
            if self._export
            else None
        )

    def hear(self, message: Message, entries: Sequence[Entry]) -> None:
        if isinstance(message, Exporting):
            self._export = (message, self.session.now) if message.name else None

    def poll(self) -> None:
        if self._export and self.session.now - self._export[1] > SILENT_SECONDS:
            self._export = None

    def drop_file(self, path: Path) -> bool:
        if path.suffix.lower() not in lists.OPENED or is_replay(self.session):
            return False
        self._open(False, Listed(path.name, path))
        return True

    def layers(self, layout: ToolbarLayout) -> list[Layer]:
        return self.chooser.layers(layout) if self.chooser else []

    def covers(self, layout: ToolbarLayout, x: float, y: float) -> bool:
        return self.chooser is not None

    def press(self, sample: PenSample, layout: ToolbarLayout) -> Grip | None:
        """A tap beside the list closes it."""
        if self.chooser is None:
            return None
        lines = self.chooser.lines(layout)
        next((run for _, box, run in lines if box.holds(sample.x, sample.y)), self.escape)()
        return Grip()

    def key(self, name: str, event: pygame.Event) -> bool:
        if self._name is None or not self._name.take(event):
            return False
        if self._name.is_entered:
            self._name.is_entered = False
            self._save()
        return True

    def escape(self) -> bool:
        was_open, self.chooser, self._name = self.chooser is not None, None, None
        return was_open

    def _offer(self, title: str, listed: list[Listed], empty: bool = False) -> None:
        self._name = None
        self.chooser = Chooser(
            title + ": none yet" * (not listed), listed, partial(self._open, empty)
        )

    def _browse(self, folder: Path) -> None:
        self._folder = folder
        self._offer(f"Open from {folder}", lists.in_folder(folder, lists.OPENED))

    def _open(self, empty: bool, chosen: Listed) -> None:
        if chosen.is_folder:
            self._browse(chosen.path)
        elif self._is_text(chosen.path):
            self.session.outbox.append(Open(self.session.replica.name, str(chosen.path), empty))
            self.escape()

    def _begin_saving(self) -> None:
        names = (f"shot-{number}" for number in itertools.count(1))
        self._name = Typing(next(name for name in names if not self._file(name).exists()))
        self._choose_place(Listed("", self._folder, True))

    def _choose_place(self, chosen: Listed) -> None:
        if not chosen.is_folder:
            self._name = Typing(chosen.path.name)
            return
        self._folder, self._confirmed = chosen.path, None
        listed = lists.in_folder(chosen.path, {SCENE_SUFFIX})
        title = f"Type a name, or keep this one. In {chosen.path}"
        self.chooser = Chooser(title, listed, self._choose_place, self._save_button)

    def _file(self, name: str) -> Path:
        return self._folder / (name.strip().removesuffix(SCENE_SUFFIX) + SCENE_SUFFIX)

    def _save_button(self) -> Choice:
        path = self._file(self._name.text if self._name else "")
        words = "Replace {}? Tap again" if path == self._confirmed else "Save as {}"
        return words.format(path.name), self._save

    def _save(self) -> None:
        if not (self._name and self._name.text.strip()):
            return
        path = self._file(self._name.text)
        if os.path.lexists(path) and path != self._confirmed:
            self._confirmed = path
        elif self._is_text(path):
            self.session.outbox.append(Save(self.session.replica.name, str(path)))
            self.escape()

    def _is_text(self, path: Path) -> bool:
        """A file's name may be bytes that no message can hold."""
        if not (is_text := str(path).encode(errors="replace").decode() == str(path)):
            self.session.notices.say("That name is not UTF-8; rename the file", self.session.now)
        return is_text
