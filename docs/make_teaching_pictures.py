"""Makes docs/images/teaching*.jpg and plaza.jpg: `python -m docs.make_teaching_pictures`."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from docs.make_pictures import IMAGES, SETTLE_SECONDS, Studio, studio
from sketchpath.protocol.behaviours import Animation
from sketchpath.protocol.commands import Pace, Select
from sketchpath.protocol.messages import Pen, PenSample
from sketchpath.protocol.values import Tool
from sketchpath.services.common.strokes.camera import to_pixels
from sketchpath.services.viewer.input.actions import ACTIONS
from sketchpath.services.viewer.render.polylines import circle, on_ground
from sketchpath.services.viewer.window import SIZE_PIXELS, unseen_window

PIGEON, DOG, FOOD = (26.0, 21.0), (27.0, 16.0), (32.0, 21.0)
SCENE = {
    "map": "field.terrain",
    "kinds": {"pigeon": {"body": "pigeon"}, "dog": {"body": "dog"}},
    "agents": [
        {"id": 1, "at": [26, 21], "kind": "pigeon"},
        {"id": 2, "at": [27, 16], "kind": "dog"},
    ],
    "props": [{"shape": "food", "at": FOOD}],
}
Corners = list[tuple[float, float]]


def sign(s: Studio, corners: Corners) -> None:
    """The studio rounds a line off, so each leg is given many points."""
    s.draw(np.concatenate([np.linspace(*leg, 6, endpoint=False) for leg in pairwise(corners)]))


def drop(s: Studio, animation: Animation, at: tuple[float, float]) -> None:
    rig = s.session.rig
    ((x, y),) = to_pixels(rig.camera, on_ground(rig.terrain, np.array([at], float))).tolist()
    samples = [PenSample(x, y, 0, contact) for contact in (True, False)]
    s.session.outbox.append(
        Pen("drag", rig.camera, samples, Tool("behaviour", animation=animation))
    )
    s.rest(SETTLE_SECONDS)


def picture_the_sentences(s: Studio) -> list[Image.Image]:
    ACTIONS["behaviour"].run(s.session)
    s.session.rig.look_at(30, 20)
    s.session.rig.zoom(s.session.rig.camera.distance / 24)
    s.draw([PIGEON])
    s.rest(5)  # the service starts
    for at in (PIGEON, FOOD):
        s.draw([at])
    sign(s, [(26.7, 21), (31, 21), (30, 20.3), (31, 21), (29.8, 21.8)])
    drop(s, "walk", (28, 21))
    s.play(4)
    drop(s, "eat", FOOD)
    sign(s, [(31.3, 20.3), (32.7, 21.7), (32.7, 20.3), (31.0, 22.0)])
    pictures = [s.picture()]
    sign(s, [(33, 18), (34, 19), (36, 16)])
    sign(s, [(27, 24), (29, 24), (28.5, 23), (27, 23.2), (27, 25), (29.4, 25)])
    s.rest(9)
    s.draw(circle(29, 18.5, 4.5))
    for at in (DOG, DOG, (31, 21)):
        s.draw([at])
    sign(s, [(27.6, 16.7), (30.3, 20), (30.3, 18.8), (30.3, 20), (28.9, 19.6)])
    drop(s, "run", (29, 18.5))
    s.play(0.6)
    return [*pictures, s.picture()]


def picture_the_plaza(s: Studio) -> Image.Image:
    s.session.replica.submit(Pace())
    s.rest(20)  # the service starts, and the doves find food
    s.session.replica.submit(Pace(paused=True))
    s.rest(SETTLE_SECONDS)
    state = s.session.replica.state
    assert state is not None
    doves = state.ids[state.agents["kind"] == list(state.kinds).index("dove")]
    s.session.replica.submit(Select([int(doves[0])]))
    s.session.has_drawn = True  # which puts the scene's hint away
    s.rest(SETTLE_SECONDS)
    return s.picture()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, unseen_window(SIZE_PIXELS):
        folder = Path(name)
        (folder / "field.terrain").write_text(json.dumps({"surface": ["." * 60] * 40}))
        (folder / "scene.json").write_text(json.dumps(SCENE))
        with studio(str(folder / "scene.json"), folder) as s:
            pictures = picture_the_sentences(s)
        with studio("plaza", folder) as s:
            pictures.append(picture_the_plaza(s))
    for name, picture in zip(("teaching", "teaching-group", "plaza"), pictures, strict=True):
        picture.save(IMAGES / f"{name}.jpg", quality=78)


if __name__ == "__main__":
    main()
