import re
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sketchpath.protocol.behaviours import (
    ANIMATIONS,
    Action,
    Alternative,
    Behaviour,
    Percept,
    Stage,
)
from sketchpath.protocol.errors import BadInput
from sketchpath.services.common.documents.behaviour_files.files import (
    file_stems,
    format_behaviour,
    read_behaviours,
)
from tests.support.behaviours import cast, food
from tests.support.rig import Rig, open_ground

HERE = Path(__file__).parent
TEXT, XML = ((HERE / f"bask-1.{end}").read_text() for end in ("txt", "xml"))
MOUSE = Percept("target", "Mouse", 0.5, -90, 70)
BASK = Behaviour(
    kind="Cat",
    name="Bask in the sun",
    threshold=40,
    growth=2.5,
    ground=[Percept("terrain", "sand", 12)],
    stages=[
        Stage([Alternative([], Action("run", "walk", "pursuit"))]),
        Stage(
            [
                Alternative([], Action("sit", seconds=6.5)),
                Alternative([MOUSE], Action("eat", influence="destroy")),
            ]
        ),
    ],
    icon=[[(0, 4), (4, 0), (8, 4)]],
)


@pytest.fixture
def read(tmp_path):
    def behaviours_in(text, encoding="utf-8"):
        (tmp_path / "b.txt").write_text(text, encoding)
        return [behaviour for _, behaviour in read_behaviours(tmp_path / "b.txt")]

    return behaviours_in


@pytest.mark.parametrize("text", [TEXT, XML], ids=["text", "xml"])
def test_the_samples_of_format_1_are_read_however_they_are_saved(read, text):
    assert read(text) == read("\n" + text.replace("\n", " \r\n"), "utf-16") == [BASK]
    assert read(text.replace("Behavior", "behaviour").replace("Influnce", "INFLUENCE")) == [BASK]


def test_a_file_may_hold_several(read):
    body = XML.partition("\n")[2]
    assert read(TEXT * 2) == read(f"<Behaviors>{body * 2}</Behaviors>") == [BASK, BASK]


def test_a_percept_with_a_target_type_is_a_target_percept_whatever_its_number(read):
    assert read(re.sub(r"PerceptType +2", "PerceptType 1", TEXT)) == [BASK]


def test_the_paper_s_figure_loads_as_printed_and_makes_doves_eat(read, data):
    paper = data("../papers/shen-chen-gesture-behavior-authoring.txt").read_text()
    (forage,) = read(re.search(r"<Behavior>.*</Behavior>", paper, re.DOTALL)[0])
    assert (forage.kind, forage.name, forage.threshold) == ("Dove", "Forage", 90)
    eat = Alternative([Percept("target", "Food", 0.4, 0, 40)], Action("eat", influence="destroy"))
    assert forage.stages[1] == Stage([eat])
    more = {"kinds": {"dove": {}}, "behaviours": [msgspec.to_builtins(forage)], "until": 20}
    props = food((9, 3), (2.4, 8.3), (12, 11))
    rig = Rig(open_ground(14, 14), cast(dove=[(2, 2), (5, 5)]), props=props, **more)
    rig.run()
    assert not rig.world.props


NAMES = st.text(max_size=9) | st.sampled_from(["<a>", "# b", '"c"', "a\nb", "none", "</x> &amp;"])
NUMBERS = st.floats(0.001, 256)
PERCEPTS = st.lists(
    st.builds(Percept, st.just("target"), NAMES, NUMBERS, NUMBERS, NUMBERS)
    | st.builds(Percept, st.just("terrain"), st.sampled_from(["", "Sand"]), NUMBERS)
    | st.builds(Percept, st.just("none"), st.just(""), NUMBERS),
    max_size=2,
)
ACTIONS = st.builds(
    Action,
    st.sampled_from(ANIMATIONS),
    st.sampled_from([None, "walk", "fly", "swim"]),
    st.sampled_from(["none", "pursuit", "flight", "wander"]),
    st.sampled_from(["none", "destroy"]),
    st.none() | NUMBERS,
)
STAGES = st.builds(
    Stage, st.lists(st.builds(Alternative, PERCEPTS, ACTIONS), min_size=1, max_size=2)
)
BEHAVIOURS = st.builds(
    Behaviour,
    kind=NAMES,
    name=NAMES.filter(bool),
    threshold=NUMBERS,
    growth=NUMBERS,
    ground=PERCEPTS,
    stages=st.lists(STAGES, min_size=1, max_size=2),
    icon=st.lists(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=3), max_size=2),
)


@pytest.mark.slow
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(behaviour=BEHAVIOURS)
def test_nothing_is_lost_on_the_way_out_and_back(read, behaviour):
    text, xml = (format_behaviour(behaviour, suffix) for suffix in (".txt", ".xml"))
    assert read(text) == read(xml) == [behaviour]
    assert ElementTree.fromstring(xml.encode()).tag == "Behavior"


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        (TEXT, "12.0", "12,5", "line 12: Radius: '12,5' is not a number; write a decimal point"),
        (TEXT, "12.0", "900", "line 12: Radius: expected a number <= 256"),
        (TEXT, "12.0", "nan", "line 12: Radius: 'nan' is not a finite number"),
        (TEXT, "12.0", "", "line 12: Radius has no value"),
        (TEXT, "12.0", "1\nRadius 2", "line 13: Radius repeats Radius of line 12"),
        (TEXT, "Seconds", "Secs", "line 28: 'Secs' is unknown in <Action>; did you mean Seconds?"),
        (TEXT, "sitting", "diving", "line 27: AnimationType: 'diving' is not one of standing,"),
        (TEXT, "    sand", " lava", "line 11: TerrainType: 'lava' is no surface"),
        (TEXT, "TargetType", "#", "line 32: <Percept> needs a TargetType"),
        (TEXT, "CharacterName", "#", "line 2: <Behavior> has no CharacterName"),
        (TEXT, "                  1\n", " 2\n", "line 3: this is format 2, and this Sketchpath"),
        (TEXT, "</Icon>", "", "line 48: </Behavior> comes while <Icon> of line 45 is still open"),
        (TEXT, "</Behavior>", "", "line 2: <Behavior> is never closed"),
        (TEXT, " 8.0 4.0", " 8.0", "line 46: Stroke: there are 5 numbers"),
        (TEXT, TEXT, "", "line 1: the file has no <Behavior>"),
        (XML, "</Intention>", "", "not well-formed XML: mismatched tag"),
        (XML, "40.0", "many", "line 6: Intention: 'many' is not a number"),
        (XML, "<Behavior>", "<!DOCTYPE a><Behavior>", "line 2: a behaviour file has no DOCTYPE"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_told_with_its_file_line_and_cause(read, text, old, new, said):
    with pytest.raises(BadInput, match=rf"b\.txt: .*{re.escape(said)}"):
        read(text.replace(old, new))


def test_file_names_are_safe_and_differ():
    names = ["../a", "A", "a!", "a-2", "?"]
    behaviours = [msgspec.structs.replace(BASK, name=name) for name in names]
    assert file_stems(behaviours) == ["cat-a", "cat-a-2", "cat-a-3", "cat-a-2-2", "cat"]
