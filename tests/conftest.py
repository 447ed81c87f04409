import os
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.warm_up import warm_up

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """No run that a test starts may keep drafts in the user's own data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKETCHPATH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Nor may one test be offered another's."""
    folder = tmp_path_factory.getbasetemp() / "homes" / uuid.uuid4().hex
    monkeypatch.setenv("SKETCHPATH_HOME", str(folder))
    return folder


@pytest.fixture
def data():
    """`data("movingai/mapf/den520d.map")` is that public file, or skips the test by its name."""

    def find(name):
        folder = os.environ.get("SKETCHPATH_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} under SKETCHPATH_DATA")
        return (Path(folder) / name).resolve()

    return find


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        warm_up()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no core idles while the other ends a long one."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)
