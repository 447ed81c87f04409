"""Small files in each format, written by the formats' own rules."""

import base64
import gzip
import io
import json
import struct
import zlib

import numpy as np
import zstandard
from PIL import Image

WALLS = np.array([[0, 0, 1, 0, 0], [1, 0, 1, 0, 0], [0, 0, 0, 0, 1]], bool)
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
ROS = "image: map.pgm\nresolution: 0.5\norigin: [-2.0, 1.0, 0.0]\nnegate: 0\nfree_thresh: 0.196\n"


def movingai(walls):
    rows = ["".join(".@"[int(cell)] for cell in row) for row in walls]
    return "\n".join(
        ["type octile", f"height {len(rows)}", f"width {len(rows[0])}", "map", *rows, ""]
    ).encode()


def glest(altitudes, objects=0, factor=1, water=0, cliff=None, starts=((1, 1),)):
    height, width = np.shape(altitudes)
    numbers = 1 if cliff is None else 2, len(starts), width, height, factor, water
    header = struct.pack(
        "<6i128s256x3i116x", *numbers, "Río".encode("latin-1"), 0x01020304, cliff or 0, 0
    )
    grids = (
        np.float32(altitudes),
        np.ones((height, width), np.int8),
        np.broadcast_to(np.int8(objects), (height, width)),
    )
    return header + np.int32(starts).tobytes() + b"".join(grid.tobytes() for grid in grids)


def picture(pixels, mode=None, kind="PNG"):
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, kind)
    return file.getvalue()


def plan(walls, mode=None, kind="PNG"):
    return picture(np.where(walls, np.uint8(0), np.uint8(255)), mode, kind)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def packed(tiles, compression):
    return base64.b64encode(PACKERS[compression](np.asarray(tiles, "<u4").tobytes())).decode()


def tmx_of(layers, width=5, height=3, more='orientation="orthogonal"'):
    size = f'width="{width}" height="{height}" tilewidth="16" tileheight="8"'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<map {size} {more}>\n{layers}\n</map>\n'.encode()
    )


def tile_layer(tiles, form="csv", name="Collision"):
    tiles = np.asarray(tiles, np.uint32)
    if form == "csv":
        data = '<data encoding="csv">\n' + ",\n".join(",".join(map(str, r)) for r in tiles.tolist())
    elif form == "xml":
        data = "<data>" + "".join(f'<tile gid="{t}"/>' if t else "<tile/>" for t in tiles.flat)
    else:
        data = f'<data encoding="base64" compression="{form}">\n  {packed(tiles, form)}'
    size = f'width="{tiles.shape[1]}" height="{len(tiles)}"'
    return f'<layer name="{name}" {size}>{data}\n</data></layer>'


def tmx(tiles, form="csv"):
    return tmx_of(tile_layer(tiles, form), *np.shape(tiles)[::-1])


def tmj(tiles, form="csv"):
    size = dict(zip(("height", "width"), np.shape(tiles), strict=True))
    if form == "csv":
        data = {"data": np.asarray(tiles, np.uint32).ravel().tolist()}
    else:
        data = {"data": packed(tiles, form), "encoding": "base64", "compression": form}
    layer = {"name": "collision", "type": "tilelayer", **size, **data}
    text = json.dumps({"layers": [layer], "tilewidth": 16, "tileheight": 8, "type": "map", **size})
    return text.replace("/", "\\/").encode()  # as Tiled does


# Each gives a map that is blocked where its argument is true.
WRITERS = {
    "movingai": movingai,
    "glest": lambda walls: glest(np.full(walls.shape, 5), walls * 3),
    "png": plan,
    "pgm": lambda walls: plan(walls, kind="PPM"),
    "tmx": tmx,
    "tmx zstd": lambda walls: tmx(walls, "zstd"),
    "tmj": tmj,
    "tmj zlib": lambda walls: tmj(walls, "zlib"),
    "terrain": lambda walls: json.dumps({"surface": movingai(walls).decode().split()[7:]}).encode(),
}
