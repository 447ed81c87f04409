"""The manual's code runs as it is printed, and its links lead somewhere."""

import re

import pytest

from sketchpath import World
from tests.support.processes import ROOT, sketchpath

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    return names


def test_the_readmes_crowd_walks_round_its_wall():
    assert (run("README.md")["world"].xy[:, 0] > 24).tolist() == [True] * 10


def test_the_tutorial_prints_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run("docs/tutorial.md")
    assert capsys.readouterr().out == "".join(blocks("docs/tutorial.md", "text"))
    assert len(World("door.json").ids) == 51


@pytest.mark.slow
def test_the_tutorials_last_commands_open_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("docs/tutorial.md")
    for line in blocks("docs/tutorial.md", "sh")[-1].splitlines():
        words = line.partition("#")[0].split()[1:]
        done = sketchpath(*words, "--headless", "--out", words[0])
        assert done.returncode == 0, done.stderr
        assert "arrived" in (tmp_path / words[0] / "events.jsonl").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / name for name in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    folders = "bench|commands|engine|exports|maps|protocol|services|tests"
    sources = [ROOT / name for name in re.findall(rf"`((?:{folders})/[\w/]+\.py)`", text)]
    assert [path for path in links + sources if not path.exists()] == []
