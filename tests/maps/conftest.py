import pytest

from sketchpath.maps.formats import read_map
from sketchpath.protocol.sources import MapOptions


@pytest.fixture
def read(tmp_path):
    """`read(data, **options)`: from a file whose name says nothing of its format."""

    def read_bytes(data, **options):
        (path := tmp_path / "mön plan.dat").write_bytes(data)
        return read_map(path, MapOptions(**options))

    return read_bytes
