"""A glTF document under construction, and the change from cells to its axes."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pygltflib as gl
from numpy.typing import NDArray

from sketchpath.exports.frames import ROUNDING
from sketchpath.maps.units import axes_of, to_units
from sketchpath.protocol.arrays import Floats, Longs
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.values import Units

TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
COMPONENTS = {"<f4": gl.FLOAT, "<u4": gl.UNSIGNED_INT, "|u1": gl.UNSIGNED_BYTE}
MOST_BYTES = 2**31


class Axes:
    """glTF has y up and is right-handed: the map's x stays x, and its rows run along +z."""

    def __init__(self, units: Units) -> None:
        self.units = units
        self._signs = np.array([1, 1, -1 if units.y_up else 1])

    def points(self, cells: Floats) -> Floats:
        return np.asarray(to_units(self.units, cells)[:, [0, 2, 1]] * self._signs)

    def yaws(self, directions: Floats) -> Floats:
        """The turn about +y that makes a figure, which faces +z, face these ways."""
        x, y = axes_of(self.units) @ directions.T
        return np.asarray(np.arctan2(x, y * self._signs[2]))


class Builder:
    def __init__(self, zero_seconds: float = 0.0) -> None:
        """The animation begins at this time of the run."""
        self._zero_seconds = zero_seconds
        asset = gl.Asset(generator="Sketchpath")
        self.document = gl.GLTF2(asset=asset, scene=0, scenes=[gl.Scene(name="run", nodes=[])])
        self._blob = bytearray()
        self._keys = bytearray()  # all animations share one view, which keeps the JSON short
        self.document.bufferViews.append(gl.BufferView(buffer=0))

    def node(self, parent: int | None = None, **fields: Any) -> int:
        nodes = self.document.nodes
        number = _append(nodes, gl.Node(**fields))
        (self.document.scenes[0].nodes if parent is None else nodes[parent].children).append(number)
        return number

    def skin(self, name: str, joints: list[int], inverse_binds: Floats, root: int) -> int:
        matrices = inverse_binds.astype("<f4").reshape(-1, 16)
        accessor = self._accessor(matrices, self._view(matrices.tobytes(), None))
        skin = gl.Skin(name=name, inverseBindMatrices=accessor, skeleton=root, joints=joints)
        return _append(self.document.skins, skin)

    def material(
        self,
        name: str,
        png: bytes | None = None,
        colour: Sequence[float] = (1, 1, 1),
        roughness: float = 1.0,
    ) -> int:
        surface = gl.PbrMetallicRoughness(
            baseColorFactor=[*map(float, colour), 1.0],
            metallicFactor=0.0,
            roughnessFactor=roughness,
        )
        if png is not None:
            document, edge = self.document, gl.CLAMP_TO_EDGE
            image = gl.Image(name=name, mimeType="image/png", bufferView=self._view(png, None))
            sampler = _append(document.samplers, gl.Sampler(wrapS=edge, wrapT=edge))
            texture = gl.Texture(sampler=sampler, source=_append(document.images, image))
            surface.baseColorTexture = gl.TextureInfo(index=_append(document.textures, texture))
        material = gl.Material(name=name, pbrMetallicRoughness=surface, alphaCutoff=None)
        return _append(self.document.materials, material)

    def camera(self, name: str, radians: float, aspect: float, near: float, far: float) -> int:
        lens = gl.Perspective(aspectRatio=aspect, yfov=radians, znear=near, zfar=far)
        camera = gl.Camera(name=name, type="perspective", perspective=lens)
        return _append(self.document.cameras, camera)

    def mesh(self, name: str, material: int, triangles: Longs, **attributes: NDArray[Any]) -> int:
        return self.mesh_of(name, [self.primitive(material, triangles, [], **attributes)])

    def mesh_of(self, name: str, primitives: list[gl.Primitive]) -> int:
        return _append(self.document.meshes, gl.Mesh(name=name, primitives=primitives))

    def primitive(
        self, material: int, triangles: Longs, targets: list[Floats], **attributes: NDArray[Any]
    ) -> gl.Primitive:
        """Each of `targets` has a shift for every vertex."""
        corners = triangles.astype("<u4").reshape(-1, 1)
        return gl.Primitive(
            attributes=gl.Attributes(**{k: self._attribute(v) for k, v in attributes.items()}),
            indices=self._accessor(corners, self._view(corners.tobytes(), gl.ELEMENT_ARRAY_BUFFER)),
            material=material,
            targets=[{"POSITION": self._attribute(shifts)} for shifts in targets],
        )

    def _attribute(self, values: NDArray[Any]) -> int:
        stored = values if values.dtype == np.uint8 else values.astype("<f4")
        return self._accessor(stored, self._view(stored.tobytes(), gl.ARRAY_BUFFER))

    def animate(self, node: int, what: str, seconds: Floats, values: Floats, how: str) -> None:
        """Of keys that 32 bits cannot tell apart in time, the last counts."""
        if not self.document.animations:
            self.document.animations.append(gl.Animation(name="run"))
        times, animation = (
            (seconds - self._zero_seconds).clip(0).astype("<f4"),
            self.document.animations[0],
        )
        distinct = np.r_[np.diff(times) > 0, True]
        values = values[distinct].astype("<f4")
        keys = self._key(times[distinct, None])
        outputs = self._key(values.reshape(-1, 1) if what == "weights" else values)
        sampler = gl.AnimationSampler(input=keys, output=outputs, interpolation=how)
        target = gl.AnimationChannelTarget(node=node, path=what)
        animation.channels.append(
            gl.AnimationChannel(sampler=_append(animation.samplers, sampler), target=target)
        )

    def animate_changes(self, node: int, what: str, seconds: Floats, values: Floats) -> None:
        """The node takes the first value. A constant gets no channel, and a rest no keys."""
        if what == "rotation":
            values = the_short_way(values)
        setattr(self.document.nodes[node], what, values[0].tolist())
        changes = np.abs(np.diff(values, axis=0)).max(axis=1) > ROUNDING
        if changes.any():
            kept = np.r_[True, changes[1:] | changes[:-1], True]
            self.animate(node, what, seconds[kept], values[kept], "LINEAR")

    def write(self, file: BinaryIO) -> None:
        keys = self._keys or bytes(4)  # a view may not be empty
        self.document.bufferViews[0] = gl.BufferView(
            buffer=0, byteOffset=len(self._blob), byteLength=len(keys)
        )
        self._blob += keys
        self.document.buffers = [gl.Buffer(byteLength=len(self._blob))]
        self.document.set_binary_blob(self._blob)
        file.writelines(self.document.save_to_bytes())

    def _key(self, values: NDArray[Any]) -> int:
        offset = len(self._keys)
        self._keys += values.tobytes()
        if len(self._keys) > MOST_BYTES:
            raise JobFailed("the animation is too large for glTF; use --until, or a lower --fps")
        return self._accessor(values, 0, offset)

    def _view(self, data: bytes, target: int | None) -> int:
        view = gl.BufferView(
            buffer=0, byteOffset=len(self._blob), byteLength=len(data), target=target
        )
        self._blob += data
        return _append(self.document.bufferViews, view)

    def _accessor(self, values: NDArray[Any], view: int, offset: int = 0) -> int:
        accessor = gl.Accessor(
            bufferView=view,
            byteOffset=offset,
            componentType=COMPONENTS[values.dtype.str],
            count=len(values),
            type=TYPES[values.shape[1]],
            min=values.min(axis=0).tolist(),
            max=values.max(axis=0).tolist(),
        )
        return _append(self.document.accessors, accessor)


def telling_rows(seconds: Floats, values: Floats, tolerance: float) -> Longs:
    """Straight lines between these rows miss no other by more than the tolerance."""
    kept = np.unique([0, len(seconds) - 1])
    while True:
        lines = [np.interp(seconds, seconds[kept], column[kept]) for column in values.T]
        errors = np.abs(values.T - lines).max(axis=0)
        worst = np.repeat(np.maximum.reduceat(errors, kept), np.diff(kept, append=len(errors)))
        if not len(added := np.flatnonzero((errors == worst) & (errors > tolerance))):
            return kept
        kept = np.union1d(kept, added)


def the_short_way(turns: Floats) -> Floats:
    """A quaternion and its negative are one turn, but not every reader takes the short way."""
    is_flipped = np.r_[False, (turns[1:] * turns[:-1]).sum(axis=1) < 0]
    return np.asarray(turns * np.cumprod(np.where(is_flipped, -1, 1))[:, None])


def _append(items: list[Any], item: object) -> int:
    items.append(item)
    return len(items) - 1
