"""Makes the picture in scouts.md: `python -m docs.make_scout_pictures`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from docs.make_pictures import IMAGES, LAUNCHER
from sketchpath.maps.formats import BUNDLED

PANELS = (("explore", 16), ("terrain", 30), ("waypoints", 9), ("astar", 9))  # at these seconds
PANEL_BOX, PANEL_SIZE, GAP_PIXELS = (20, 110, 1260, 750), (930, 480), 6


def picture(folder: Path, style: str, seconds: float) -> Image.Image:
    scene = json.loads((BUNDLED / "scouts.json").read_text())
    chosen = [agent["id"] for agent in scene["agents"] if agent["kind"] == style]
    scene["script"].append({"t": 1, "select": chosen})
    (folder / "scene.json").write_text(json.dumps(scene))
    options = "--headless", "--until", str(seconds), "--screenshot", "shot.png"
    subprocess.run(
        [sys.executable, LAUNCHER, "run", "scene.json", *options], cwd=folder, check=True
    )
    return Image.open(folder / "shot.png").resize(PANEL_SIZE, Image.Resampling.LANCZOS, PANEL_BOX)


def main() -> None:
    width, height = (side + GAP_PIXELS for side in PANEL_SIZE)
    page = Image.new("RGB", (2 * width - GAP_PIXELS, 2 * height - GAP_PIXELS), "white")
    with tempfile.TemporaryDirectory() as name:
        for index, panel in enumerate(PANELS):
            page.paste(picture(Path(name), *panel), (index % 2 * width, index // 2 * height))
    page.save(IMAGES / "scouts.jpg", quality=82)


if __name__ == "__main__":
    main()
