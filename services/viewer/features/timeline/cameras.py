"""Making and keying the shot's cameras, and looking through one."""

import itertools

import pygame
from msgspec.structs import replace

from sketchpath.protocol._cameras import MOST_CAMERAS, CameraKey, CameraTrack
from sketchpath.services.common.shots.cameras import KeyedCamera, key_of
from sketchpath.services.viewer.features.timeline.editor import ShotEditor
from sketchpath.services.viewer.session import Session
from sketchpath.services.viewer.ui.naming import Typing


class CameraControls:
    """The chosen camera is `session.camera`. While time stands, the view may be moved off it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.naming: Typing | None = None
        self._keyed: KeyedCamera | None = None
        self._shown: object = None

    @property
    def chosen(self) -> CameraTrack | None:
        session = self._session
        return next((each for each in session.cameras if each.name == session.camera), None)

    def choose_next(self) -> None:
        """After the last comes the free view."""
        names = ["", *(track.name for track in self._session.cameras), ""]
        self._session.camera = names[names.index(self.chosen.name if self.chosen else "") + 1]

    def look(self) -> None:
        session, track = self._session, self.chosen
        if track is None or session.rig.chase:
            self._shown = None
        elif (track, session.ticks) != self._shown:
            if self._keyed is None or self._keyed.track is not track:
                self._keyed = KeyedCamera(track, session.rig.terrain)
            size = session.rig.camera.width_pixels, session.rig.camera.height_pixels
            session.rig.camera = self._keyed.at(session.state, session.ticks, size)
            self._shown = track, session.ticks

    def add(self, editor: ShotEditor) -> None:
        tracks = editor.shot.cameras
        if len(tracks) >= MOST_CAMERAS:
            self._say(f"A scene has no more than {MOST_CAMERAS} cameras")
            return
        taken = {track.name for track in tracks}
        name = next(name for n in itertools.count(1) if (name := f"cam{n}") not in taken)
        self._put(editor, CameraTrack(name, [self._key_now(editor)]), None)

    def set_key(self, editor: ShotEditor) -> None:
        if (track := self.chosen) is None:
            self.add(editor)
        else:
            self._put(editor, _with_key(track, self._key_now(editor)), track)

    def key_here(self, editor: ShotEditor) -> CameraKey | None:
        keys = self.chosen.keys if self.chosen else []
        return next((key for key in keys if abs(key.t - editor.seconds) < 0.02), None)

    def move_key(self, editor: ShotEditor, key: CameraKey, seconds: float) -> None:
        if track := self.chosen:
            others = [each for each in track.keys if each is not key]
            self._put(editor, _with_key(track, replace(key, t=seconds), others), track)

    def delete(self, editor: ShotEditor) -> None:
        """The key at the playhead. If there is none there, or no other, the camera."""
        if track := self.chosen:
            key = self.key_here(editor)
            others = [each for each in track.keys if each is not key]
            self._put(editor, replace(track, keys=others) if key and others else None, track)

    def switch_following(self, editor: ShotEditor) -> None:
        track, selection = self.chosen, self._session.state.selection.tolist()
        if track and track.follow:
            here = self._key_now(editor)
            keys = [replace(key, at=key.at or here.at) for key in track.keys] or [here]
            self._put(editor, CameraTrack(track.name, keys), track)
        elif not selection:
            self._say("Select the agents that the camera is to follow")
        else:
            if track is None:
                self.add(editor)
            if track := self.chosen:
                self._put(editor, replace(track, follow=selection), track)

    def begin_naming(self, editor: ShotEditor) -> None:
        if self.naming:
            self._rename(editor)
        elif self.chosen:
            self.naming = Typing(self.chosen.name)

    def type_name(self, editor: ShotEditor, event: pygame.Event) -> bool:
        if self.naming is None or not self.naming.take(event):
            return False
        if self.naming.is_entered:
            self._rename(editor)
        return True

    def _rename(self, editor: ShotEditor) -> None:
        name, track, self.naming = (
            self.naming.text.strip() if self.naming else "",
            self.chosen,
            None,
        )
        if track is None or name in ("", track.name):
            return
        if any(each.name == name for each in editor.shot.cameras):
            self._say(f"Another camera is called {name}")
        else:
            self._put(editor, replace(track, name=name), track)

    def _key_now(self, editor: ShotEditor) -> CameraKey:
        return key_of(self._session.rig.camera, self._session.rig.terrain, editor.seconds)

    def _put(self, editor: ShotEditor, new: CameraTrack | None, old: CameraTrack | None) -> None:
        tracks = [new if each is old else each for each in editor.shot.cameras]
        tracks += [] if old else [new]
        editor.change(editor.shot._replace(cameras=[track for track in tracks if track]))
        self._session.camera = new.name if new else ""

    def _say(self, words: str) -> None:
        self._session.notices.say(words, self._session.now)


def _with_key(
    track: CameraTrack, new: CameraKey, keys: list[CameraKey] | None = None
) -> CameraTrack:
    others = [key for key in (track.keys if keys is None else keys) if abs(key.t - new.t) > 0.02]
    return replace(track, keys=sorted([*others, new], key=lambda key: key.t))
