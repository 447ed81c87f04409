"""`schema`: the JSON Schema of scene files."""

import inspect
import json

import msgspec

from sketchpath.protocol.scene import ACTIONS, FORMAT, Scene


def schema() -> None:
    """Print the JSON Schema of scene files, for an editor to check and complete them."""
    print(format_schema(), end="")


def format_schema() -> str:
    parts = msgspec.json.schema(Scene)["$defs"]
    for part in (part for part in parts.values() if "description" in part):
        part["description"] = inspect.cleandoc(part["description"])  # msgspec 0.22 keeps indents
    scene = parts.pop("Scene")
    scene["properties"]["$schema"] = {"type": "string"}
    scene["properties"]["format"] |= {"minimum": 1, "maximum": FORMAT}
    parts["Step"]["oneOf"] = [{"required": [action]} for action in ACTIONS]
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return (
        json.dumps(draft | scene | {"title": "Sketchpath scene", "$defs": parts}, indent=1) + "\n"
    )
