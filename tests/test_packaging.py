"""The wheel holds the whole tree, and an install runs from anywhere."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from sketchpath.services.common.jit.cache import cache_folder
from sketchpath.services.common.jit.fingerprint import fingerprint
from tests.support.processes import PATIENCE_SECONDS, ROOT

PACKAGES = ("commands", "engine", "exports", "maps", "protocol", "services")
TOP_SOURCE = ("__init__.py", "launcher.py", "py.typed")
TOP_FILES = (*TOP_SOURCE, "pyproject.toml", "README.md", "LICENSE")
SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
DOOR = """
import numpy as np, sketchpath
walkable = np.ones((20, 40), bool)
walkable[:9, 20] = walkable[11:, 20] = False
world = sketchpath.World(walkable)
world.order(world.spawn([(2 + n % 5, 5 + n // 5) for n in range(50)]), goal=(32, 10))
world.wait_until_idle(200)
print((world.xy[:, 0] > 20).sum(), sketchpath.__file__)
"""


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def files_in(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in found if path.is_file()
    }


def lend_kernels(cache, but):
    """The checkout's kernels serve an install too. Returns where that module's would be."""
    (kernels := cache / "kernels").mkdir(parents=True)
    for folder in cache_folder().iterdir():
        if folder.name != fingerprint(but):
            (kernels / folder.name).symlink_to(folder.resolve())
    return kernels / fingerprint(but)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be told that it has no screen")
def test_the_wheel_and_a_git_install_hold_the_tree_and_play_the_demo_beside_a_users_modules(
    tmp_path,
):
    source, site, user = tmp_path / "source", tmp_path / "site", tmp_path / "user"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    tree = files_in(source) | {name: (ROOT / name).read_bytes() for name in TOP_SOURCE}
    for name in TOP_FILES:
        shutil.copy(ROOT / name, source)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for words in ("init -q", "add .", "commit -qm test --no-gpg-sign"):
        call(*git, *words.split(), cwd=source)
    pip = sys.executable, "-m", "pip", "--disable-pip-version-check"
    call(*pip, "install", "--no-deps", "--no-compile", "--target", site, f"git+{source.as_uri()}")
    call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = [name for name in wheel.namelist() if ".dist-info/" not in name]
        assert {name: wheel.read(name) for name in names} == {
            f"sketchpath/{name}": data for name, data in tree.items()
        }
    assert files_in(site / "sketchpath") == tree

    (user / "services").mkdir(parents=True)
    for name in ("protocol.py", "services/__init__.py", "maps.py", "commands.py", "launcher.py"):
        (user / name).write_text("raise SystemExit('the user has a module of this name')")
    environment = {key: value for key, value in os.environ.items() if key not in SCREEN}
    environment |= {"PYTHONPATH": os.pathsep.join([str(user), str(site)])}
    environment |= {"SKETCHPATH_CACHE": str(tmp_path / "cache")}
    withheld = lend_kernels(tmp_path / "cache", but=ROOT / "services/sketch/smoothing.py")
    demo = call(site / "bin" / "sketchpath", cwd=user, env=environment)
    assert "headless" in demo.stderr
    assert "compiling" in demo.stderr
    assert any(withheld.rglob("*.nbc"))
    assert "100 agents walked" in demo.stdout
    assert {"tracks.png", "trajectories.csv"} <= set(files_in(user / "sketchpath-demo"))
    (user / "door.py").write_text(DOOR)
    walked = call(sys.executable, "door.py", cwd=user, env=environment)
    assert walked.stdout.split() == ["50", str(site / "sketchpath" / "__init__.py")]
    public = (
        "import sys; from sketchpath.protocol import connect; assert 'numba' not in sys.modules"
    )
    call(sys.executable, "-c", public, cwd=user, env=environment)
