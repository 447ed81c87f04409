"""Makes docs/images/formations.jpg from real runs: `python -m docs.make_formation_pictures`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from docs.make_pictures import IMAGES, LAUNCHER
from sketchpath.services.formation.templates import arrays, shipped

COUNTS = (30, 300, 3000)
SIDE_CELLS, RADIUS_CELLS = 220, 14
PANEL_BOX, PANEL_SIZE, GAP_PIXELS = (280, 140, 1000, 700), (468, 364), 4


def drawings() -> list[list[list[list[float]]]]:
    known = {template.name: arrays(template.strokes) for template in shipped()}
    letter = [[(-0.7, -1), (-0.7, 1)], [(0.7, -1), (0.7, 1)], [(-0.7, 0), (0.7, 0)]]
    shapes = known["star"], [*known["circle"], 0.55 * known["circle"][0]], np.array(letter)
    return [[(s * RADIUS_CELLS + SIDE_CELLS / 2).tolist() for s in shape] for shape in shapes]


def picture(folder: Path, strokes: list[list[list[float]]], count: int) -> Image.Image:
    columns = round(count**0.5)
    cells = np.column_stack(np.divmod(np.arange(count), columns)) + (SIDE_CELLS - columns) // 2
    scene = {
        "map": "field.terrain",
        "agents": [{"id": number, "at": cell} for number, cell in enumerate(cells.tolist())],
        "script": [
            {"t": 0, "select": "all"},
            {"t": 0, "mode": "shape", "strokes": strokes},
            {"t": 0, "select": []},
        ],
    }
    (folder / "scene.json").write_text(json.dumps(scene))
    command = [sys.executable, str(LAUNCHER), "run", "scene.json", "--headless"]
    subprocess.run([*command, "--screenshot", "shot.png"], cwd=folder, check=True)
    return Image.open(folder / "shot.png").resize(PANEL_SIZE, Image.Resampling.LANCZOS, PANEL_BOX)


def main() -> None:
    width, height = (side + GAP_PIXELS for side in PANEL_SIZE)
    page = Image.new("RGB", (3 * width - GAP_PIXELS, 3 * height - GAP_PIXELS), "white")
    with tempfile.TemporaryDirectory() as name:
        field = {"surface": ["." * SIDE_CELLS] * SIDE_CELLS}
        (Path(name) / "field.terrain").write_text(json.dumps(field))
        for row, strokes in enumerate(drawings()):
            for column, count in enumerate(COUNTS):
                page.paste(picture(Path(name), strokes, count), (column * width, row * height))
    page.save(IMAGES / "formations.jpg", quality=85)


if __name__ == "__main__":
    main()
