"""The recogniser, the templates, and their commands."""

import json
import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sketchpath.bench.formations import accuracy
from sketchpath.protocol.errors import BadInput
from sketchpath.services.formation import templates
from sketchpath.services.formation.drawings_file import read_drawings
from sketchpath.services.formation.figure import figure_of
from sketchpath.services.formation.library import Library
from sketchpath.services.formation.recogniser import Recogniser
from sketchpath.services.formation.templates import arrays, rotated
from tests.support.command_line import command
from tests.support.formations import letter_h, star

VEE, CARET = [[(0, 0), (5, 10), (10, 0)]], [[(0, 10), (5, 0), (10, 10)]]
SMALL_H = [[(0, 0), (0, 20), (0, 13), (4, 10), (8, 12), (9, 20)]]


def write_lines(path, drawings):
    path.write_text("".join(json.dumps(drawing) + "\n" for drawing in drawings))
    return path


def test_stroke_order_direction_and_count_do_not_matter():
    square = [[(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)]]
    sides = [[(9, 9), (9, 0)], [(0, 0), (0, 9)], [(9, 0), (0, 0)], [(0, 9), (9, 9)]]
    known = Recogniser([arrays(each) for each in (VEE, square, letter_h(0, 0, 5), star(0, 0, 5))])
    match = known.match(arrays(sides))
    assert (match.index, match.is_good) == (1, True)


def test_a_v_is_no_caret():
    assert Recogniser([arrays(CARET), arrays(VEE)]).match(arrays(VEE)).index == 1
    assert not Recogniser([arrays(CARET)]).match(arrays(VEE)).is_good


def test_scribbles_are_refused(home):
    chance, library = np.random.default_rng(5), Library(home)
    scribbles = [[chance.uniform(0, 200, (chance.integers(15, 60), 2))] for _ in range(40)]
    assert not any(library.recall(scribble).is_good for scribble in scribbles)


@pytest.mark.parametrize("degrees", [-40, -15, 0, 30])
@pytest.mark.parametrize("name", ["wedge", "arrow", "line", "column", "square"])
def test_the_turn_is_fitted_afterwards(home, name, degrees):
    template = templates.read_templates(home)[0][name]
    drawn = [rotated(stroke, math.radians(degrees)) * 30 for stroke in arrays(template.strokes)]
    recall = Library(home).recall(drawn)
    assert recall.template.name == name
    assert math.degrees(recall.turn) == pytest.approx(degrees, abs=3)


@pytest.mark.slow
def test_other_peoples_drawings_call_up_the_shipped_templates(home, data):
    library, right = Library(home), []
    for word, strokes in read_drawings(data("strokes/quickdraw.ndjson")):
        recall = library.recall(strokes)
        wanted = {"triangle": ["wedge"], "line": ["line", "column"]}.get(word, [word])
        right.append(recall.is_good and recall.template.name in wanted)
    assert np.mean(right) >= 0.9


def test_a_child_calls_up_its_parent_in_a_later_run(home):
    templates.save(home, "H", arrays(letter_h(0, 0, 10)))
    templates.save(home, "H", arrays(SMALL_H))
    recall = Library(home).recall([stroke * 3 for stroke in arrays(SMALL_H)])
    assert (recall.template.name, len(recall.template.strokes)) == ("H", 3)


def test_any_name_stays_in_the_folder_and_apart_from_others(home):
    names = ["../up", "h", "H", "a/b", "星"]
    for name in names:
        templates.save(home, name, arrays(VEE))
    assert len({path.name.lower() for path in home.iterdir()}) == len(names)
    assert set(names) <= templates.read_templates(home)[0].keys()


def test_format_1_is_read_and_a_damaged_file_is_named_and_never_overwritten(home):
    home.mkdir(parents=True)
    sample = '{"format":1,"name":"v","strokes":[[[0,0],[5,9],[9,0]]],"children":[],"fronts":1}'
    (home / "v.json").write_text(sample)
    (damaged := templates.file_of(home, "x")).write_text("{")
    found, complaints = templates.read_templates(home)
    assert found["v"].fronts == 1
    assert [damaged.name in complaint for complaint in complaints] == [True]
    with pytest.raises(BadInput, match="not valid JSON"):
        templates.save(home, "x", arrays(VEE))
    assert damaged.read_text() == "{"


@pytest.mark.parametrize(
    ("ground", "ink"), [("white", "black"), ("black", "white"), ((0, 0, 0, 0), "red")]
)
def test_a_silhouette_becomes_a_template_with_its_hole(tmp_path, ground, ink):
    picture = Image.new("RGBA", (300, 300), ground)
    ImageDraw.Draw(picture).ellipse((20, 20, 280, 280), outline=ink, width=60)
    picture.save(tmp_path / "ring.png")
    inside = figure_of(arrays(templates.read_templates(tmp_path)[0]["ring"].strokes)).inside
    assert inside.area / inside.convex_hull.area == pytest.approx(1 - (70 / 130) ** 2, abs=0.03)


def test_templates_are_added_listed_and_removed_from_the_command_line(tmp_path):
    drawings = write_lines(tmp_path / "h.jsonl", [{"strokes": letter_h(0, 0, 9)}])
    assert command("template", "add", "H", drawings).returncode == 0
    assert "'H': 1 drawing" in command("template", "list").stdout
    assert json.loads(command("recognize", drawings, "--json").stdout)["labels"] == ["H"]
    assert [command("template", "remove", "H").returncode for _ in range(2)] == [0, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nonsense", "line 1: not valid JSON"),
        ('\n{"strokes": [[]]}', "line 2: the drawing has no points"),
        ('{"strokes": [[[1]]]}', "line 1: at strokes[0][0]"),
        ('{"strokes": [[[1, 2]]]}', "line 1: a template needs a 'label'"),
    ],
)
def test_recognize_names_the_line_that_is_bad(tmp_path, text, cause):
    (path := tmp_path / "bad.jsonl").write_text(text)
    done = command("recognize", path, "--templates", path, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"bad.jsonl: {cause}" in done.stderr


def test_recognize_prints_a_label_for_each_drawing_and_none_for_a_scribble(tmp_path):
    known = [{"label": "v", "strokes": VEE}, {"label": "H", "strokes": letter_h(0, 0, 9)}]
    scribble = np.random.default_rng(0).uniform(0, 99, (1, 30, 3)).tolist()
    asked = [{"strokes": each} for each in (letter_h(5, 5, 40), scribble, VEE, [[(1, 1)]])]
    files = write_lines(tmp_path / "asked", asked), write_lines(tmp_path / "known", known)
    done = command("recognize", files[0], "--templates", files[1], "--json")
    assert json.loads(done.stdout)["labels"] == ["H", None, "v", None]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["unistroke", "mmg"])
def test_writers_are_read_by_other_writers_templates(data, name):
    assert accuracy(data(f"strokes/{name}.jsonl"), own=False, each=4, draws=2, asked=60)[0] >= 0.98
