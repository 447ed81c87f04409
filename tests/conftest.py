import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def data():
    """`data("movingai/mapf/den520d.map")` is that public file, or skips the test by its name."""

    def find(name):
        folder = os.environ.get("SKETCHPATH_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} under SKETCHPATH_DATA")
        return (Path(folder) / name).resolve()

    return find
