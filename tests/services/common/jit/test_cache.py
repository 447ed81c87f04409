"""The cache of compiled kernels is never stale, and mends itself."""

import ast
import importlib.util
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from sketchpath.commands.doctor import kernel_cache
from sketchpath.services.common.jit import cache, kernels
from sketchpath.services.common.jit.fingerprint import ROOT, fingerprint, imports_of

DAMAGE = {
    "empty": lambda data: b"",
    "short": lambda data: data[: len(data) // 2],
    "partly zeros": lambda data: data[: len(data) // 2] + bytes(40) + data[len(data) // 2 + 40 :],
}


def file_of(name):
    base = ROOT.joinpath(*name.split(".")[1:])
    return next(filter(Path.is_file, (base / "__init__.py", base.with_suffix(".py"))), None)


def imports_by_ast(source):
    package = ".".join(["sketchpath", *source.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            if module.split(".")[0] == "sketchpath":
                yield from (file_of(f"{module}.{n.name}") or file_of(module) for n in node.names)
        elif isinstance(node, ast.Import):
            yield from (file_of(n.name) for n in node.names if n.name.startswith("sketchpath"))


@pytest.mark.slow
def test_every_import_of_the_source_is_followed():
    sources = [p for top in ("services", "maps", "protocol") for p in (ROOT / top).rglob("*.py")]
    assert len(sources) > 200
    for source in sources:
        assert imports_of(source) >= set(imports_by_ast(source)), source


@pytest.mark.parametrize(
    "line",
    [
        "from .inner import (  # (a remark)\n    other,\n    deep as d,\n)",
        "from .inner.deep import SIZE  # noqa",
        "if True:\n    from .inner import SIZE",
    ],
)
def test_an_edit_to_what_is_imported_changes_the_fingerprint(tmp_path, line):
    def after_writing(size):
        (inner := tmp_path / str(size) / "inner").mkdir(parents=True)
        (inner / "__init__.py").write_text("from .deep import SIZE")
        (inner / "deep.py").write_text(f"SIZE = {size}")
        (source := inner.with_name("top.py")).write_text(line)
        return fingerprint(source)

    assert after_writing(1) != after_writing(2)


def double(number):
    return 2 * number


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Starts the kernel as a new process would, and says whether it had to be compiled."""
    monkeypatch.setenv("SKETCHPATH_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "kernels")

    def start(function=double, gives=42):
        kernel = kernels.entry(function)
        assert kernel(21) == gives
        return not kernel.stats.cache_hits

    return start


def test_copies_of_a_source_share_a_kernel_and_an_edited_copy_has_its_own(
    tmp_path, compiles, monkeypatch
):
    def copy(folder, factor):
        (source := tmp_path / folder / "scaling.py").parent.mkdir()
        source.write_text(f"FACTOR = {factor}\ndef scale(number): return FACTOR * number")
        spec = importlib.util.spec_from_file_location("scaling", source)
        monkeypatch.setitem(sys.modules, "scaling", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.scale

    assert compiles(copy("checkout", 2))
    assert not compiles(copy("wheel", 2))
    assert compiles(copy("edited", 3), gives=63)
    assert not compiles(copy("another wheel", 2))


@pytest.mark.parametrize("library", [numba, np])
def test_installs_with_other_compilers_keep_a_kernel_each(compiles, monkeypatch, library):
    assert compiles()
    with monkeypatch.context() as patch:
        patch.setattr(library, "__version__", library.__version__ + ".post1")
        assert compiles()
    assert not compiles()


def test_a_programs_own_kernels_stay_out_of_the_cache(compiles, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    compiles()
    assert not numba.config.CACHE_DIR


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_once(tmp_path, compiles, suffix, damage):
    assert [compiles(), compiles()] == [True, False]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_doctor_tells_of_damage(tmp_path, compiles):
    compiles()
    assert "damaged" not in kernel_cache().detail
    next(tmp_path.rglob("*.nbc")).write_bytes(b"")
    assert "removed 1 damaged" in kernel_cache().detail
    assert compiles()
