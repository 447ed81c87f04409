"""An `export` that the window has asked for, in a process of its own."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchpath.exports.progress import VARIABLE as PROGRESS_VARIABLE
from sketchpath.exports.progress import tell
from sketchpath.protocol.errors import BadInput


class ExportJob:
    """It can be cancelled, and its files appear only when they are whole."""

    def __init__(
        self, launcher: Path, source: Callable[[Path], Path], out: Path, flags: list[str]
    ) -> None:
        self.out, self.share, self.outcome = out, 0.0, ""
        self._cancelled = threading.Event()
        self._process: subprocess.Popen[str] | None = None
        self.thread = threading.Thread(target=self._run, args=(launcher, source, flags))
        self.thread.start()

    def cancel(self) -> None:
        self._cancelled.set()
        if self._process:
            self._process.kill()

    def _run(self, launcher: Path, source: Callable[[Path], Path], flags: list[str]) -> None:
        scratch = partial(tempfile.TemporaryDirectory, ignore_cleanup_errors=True)
        try:
            with (
                scratch(prefix="sketchpath-") as read,
                scratch(prefix=".", dir=self.out.parent) as made,
            ):
                draft = Path(made) / self.out.name
                words = [str(launcher), "export", str(source(Path(read))), str(draft), *flags]
                self.outcome = self._export(words, draft, Path(read) / "errors")
        except (OSError, BadInput) as error:
            self.outcome = f"Not exported: {error}"
        tell(self.outcome[0].lower() + self.outcome[1:])

    def _export(self, words: list[str], draft: Path, errors: Path) -> str:
        """Returns what to tell the user."""
        with (
            errors.open("wb") as log,
            subprocess.Popen(
                [sys.executable, "-P", *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {PROGRESS_VARIABLE: "1"},
                encoding="utf-8",
                errors="replace",
            ) as self._process,
        ):
            if self._cancelled.is_set():
                self._process.kill()
            for line in self._process.stdout or ():
                with suppress(ValueError):
                    self.share = float(line)
        if self._cancelled.is_set():
            return f"The export of {self.out.name} was cancelled"
        *remarks, last = errors.read_text("utf-8", "replace").strip().split("\n")
        print(*remarks, sep="\n", end="\n" * bool(remarks), file=sys.stderr, flush=True)
        if self._process.returncode:
            cause = last.removeprefix("sketchpath: ").removeprefix(f"{draft}: ")
            return f"Not exported: {cause or 'it was interrupted'}"
        for file in draft.parent.iterdir():
            file.replace(self.out.parent / file.name)
        return f"Exported as {self.out.name} in {self.out.parent}"
