"""`doctor`: what works on this machine, and how to mend what does not."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import typer

from sketchpath.commands.flags import AsJson
from sketchpath.exports.formats import EXTRAS, missing_extra
from sketchpath.protocol.errors import BadInput, JobFailed
from sketchpath.protocol.files import cause_of, check_writable

PROBE_SECONDS, TRIAL_SECONDS = 60, 300
# A broken graphics driver can take its process with it, so it is tried in another.
GL_PROBE = """
import runpy, sys
runpy.run_path(sys.argv[1] + "/launcher.py")["register_package"]()
from sketchpath.services.viewer.window import NoWindow, unseen_window
try:
    with unseen_window((64, 64)) as window:
        import pygame
        from OpenGL import GL
        from sketchpath.services.viewer.render.renderer import Renderer
        Renderer(window.is_software)
        names = (GL.glGetString(name).decode() for name in (GL.GL_VERSION, GL.GL_RENDERER))
        print(pygame.display.get_driver(), int(window.is_software), ", ".join(names))
except NoWindow as error:
    sys.exit(str(error))
"""


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "limited", "broken"]  # broken: not even a headless run can work
    detail: str
    remedy: str = ""


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Say what works here (OpenGL, pens, the planner's cache), and how to mend what does not."""
    findings = []
    for finding in _findings(context.obj.launcher):
        findings.append(finding)
        if not as_json:
            print(f"{finding.status:9}{finding.name:15}{finding.detail}", flush=True)
            if finding.remedy:
                print(f"{'':24}To mend: {finding.remedy}", flush=True)
    broken = [finding.name for finding in findings if finding.status == "broken"]
    if as_json:
        print(json.dumps({"ok": not broken, "checks": [asdict(finding) for finding in findings]}))
    if broken:
        raise JobFailed(f"not working here: {', '.join(broken)}")


def _findings(launcher: Path) -> Iterator[Finding]:
    yield Finding("Python", "ok", f"{sys.version.split()[0]} at {sys.executable}")
    yield from _graphics(launcher)
    yield from pens()
    for extra, package in EXTRAS.items():
        if remedy := missing_extra(extra):
            yield Finding(
                f"{extra} export", "limited", f"{package} is not installed", f"add {remedy}"
            )
        else:
            yield Finding(f"{extra} export", "ok", f"{package} is installed")
    yield _trial_run(launcher)
    yield kernel_cache()


def _attempt(seconds: float, *words: object) -> tuple[bool, str]:
    """Whether Python ran these arguments well, and its last words."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", *map(str, words)],
            env=os.environ | {"PYGAME_HIDE_SUPPORT_PROMPT": "1", "PYTHONIOENCODING": "utf-8"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {seconds:g} s"
    last = (done.stderr if done.returncode else done.stdout).strip().rpartition("\n")[2]
    return done.returncode == 0, last or f"it ended with status {done.returncode}"


def _graphics(launcher: Path) -> Iterator[Finding]:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from sketchpath.services.viewer.window import GL_REMEDY, SCREEN_REMEDY, UNSEEN_DRIVERS

    works, words = _attempt(PROBE_SECONDS, "-c", GL_PROBE, launcher.parent)
    if not works:
        cause = words.removesuffix(f"; {GL_REMEDY}")
        yield Finding("OpenGL", "limited", f"no window, screenshot or video: {cause}", GL_REMEDY)
        return
    driver, software, names = words.split(" ", 2)
    yield Finding("OpenGL", "ok", names + "; software, so without antialiasing" * int(software))
    if driver in UNSEEN_DRIVERS:
        yield Finding("screen", "limited", "none; screenshots and videos still work", SCREEN_REMEDY)
    else:
        yield Finding("screen", "ok", driver)


def pens(root: Path = Path("/")) -> Iterator[Finding]:
    otherwise = "a mouse draws too, and so does any pen in a browser with `run --web`"
    if sys.platform != "linux":
        yield Finding("pens", "ok", f"a pen works as a mouse here; {otherwise}")
        return
    from sketchpath.services.input.tablets import REMEDY, is_pen

    found = [pen for pen in sorted(root.glob("sys/class/input/event*")) if is_pen(pen)]
    if not found:
        yield Finding("pens", "ok", f"no tablet is plugged in; {otherwise}")
    for pen in found:
        node = root / "dev/input" / pen.name
        try:
            os.close(os.open(node, os.O_RDONLY | os.O_NONBLOCK))
            yield Finding("pens", "ok", f"the tablet {node} can be read")
        except OSError as error:
            remedy = REMEDY if isinstance(error, PermissionError) else "plug it in again"
            yield Finding("pens", "limited", f"{node} is only a mouse: {cause_of(error)}", remedy)


def _trial_run(launcher: Path) -> Finding:
    if sys.stderr.isatty():
        print("Trying a headless run; a first one compiles the planner...", file=sys.stderr)
    works, words = _attempt(TRIAL_SECONDS, launcher, "run", "tour", "--headless", "--until", 1)
    if works:
        return Finding("headless run", "ok", "the services start, talk and plan")
    remedy = "`sketchpath run tour --headless` shows more; it needs TCP on 127.0.0.1"
    return Finding("headless run", "broken", words, remedy)


def kernel_cache() -> Finding:
    from sketchpath.services.common.jit.cache import is_sound, wanted_cache_folder

    folder = wanted_cache_folder()
    try:
        check_writable(folder / "trial")
    except BadInput as error:
        detail = f"every start compiles, since {folder}{str(error).rpartition('trial:')[2]}"
        return Finding("planner cache", "limited", detail, "set SKETCHPATH_CACHE to another folder")
    files = list(folder.glob("kernels/**/*.nb[ci]"))
    unsound = {path for path in files if not is_sound(path)}
    for path in unsound:
        with suppress(OSError):
            path.unlink()
    sizes = [path.stat().st_size for path in files if path.suffix == ".nbc" and path not in unsound]
    detail = f"{len(sizes)} kernels, {sum(sizes) / 1e6:.0f} MB, in {folder}"
    if unsound:
        detail += f"; removed {len(unsound)} damaged or outdated files, which compile again"
    return Finding("planner cache", "ok", detail)
