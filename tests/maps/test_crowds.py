"""Agents from a table or a count, and the scene's schema."""

import json

import jsonschema
import pytest

from sketchpath.commands.schema import format_schema
from sketchpath.maps.scenes import Extras, load_scene
from sketchpath.protocol.errors import BadInput
from sketchpath.protocol.sources import MapOptions
from tests.maps.samples import WALLS, npy, plan
from tests.support.processes import ROOT, write_scene

FIELD = ["." * 12] * 3 + ["@" * 12, "." * 12]


@pytest.fixture
def table(tmp_path):
    def agents(text, encoding="utf-8"):
        (tmp_path / "é a.csv").write_bytes(text.encode(encoding))
        scene = write_scene(tmp_path, FIELD, [], agents_from="é a.csv")
        return [(agent.id, agent.at) for agent in load_scene(str(scene)).scene.agents]

    return agents


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "x,y\n9,0\n2,1\n",
        "9,0\n2,1",
        "Start positions (x, y)\n\nid,x,y\n1,9,0\n2,2,1\n",
        "Run 3, row and column\nx (cells);y_cell\n9;0\n2;1\n",
        "x y\n9\t0\n2 \t1\n",
        "x\ty\n9   0\n2\t1\n",
        "1 9  0\n2 2  1\n",
        "Y\tNote\tX \r\n0\ta, b\t9\r\n\r\n1\t\t2\r\n\t\t\r\n",
        "sep=;\nCrowd, 2 people;;\nID;X;Y\n1;9,0;0,2\n2;1,8;1\n;;\n",
        '"agent", "x", "y",\n1,"9,0",0,\n# a remark\n2, 2.0, 1e0,\n',
    ],
)
def test_a_table_is_the_same_however_it_was_saved(table, text, encoding):
    assert table(text, encoding) == [(1, (9, 0)), (2, (2, 1))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,1\n2\n", "line 3: the row is short"),
        ("x,y\n1,1\n0,9\n", "line 3: .* outside .* swapped"),
        ("x,y\n1,5,2,0\n", "line 2: .* decimal commas"),
        ("x,y\n1,1\n#N/A,1\n", "line 3: the x '#N/A'"),
        ("x,y\n1,one\n", "line 2: the y 'one'"),
        ("x,y\n1,1\n1,1\n", "line 3: .* overlaps agent 1"),
        ("id,x,y\n4,1,1\n4,2,2\n", "line 3: the id 4"),
        ("x,y,kind\n1,1,cart\n", "line 2: the kind 'cart'"),
        ("a,b\n1,1\n", "line 2: no header"),
        ("x_m,y_m\n1,1\n", "metres"),
        pytest.param("x,y\n" + "1,1\n" * 50_001, "line 50002: over the limit", id="too many"),
    ],
)
def test_no_row_is_passed_over(table, text, cause):
    with pytest.raises(BadInput, match=cause):
        table(text)


def test_a_scene_whose_agents_have_x_and_y_swapped_says_so(tmp_path):
    scene = tmp_path / "swapped.json"
    document = json.loads(write_scene(tmp_path, FIELD, []).read_text())
    for at, ending in ([0, 9], "swapped. All would fit"), ([9, 9], "12 x 5 map"):
        scene.write_text(json.dumps(document | {"agents": [{"id": 1, "at": at}]}))
        with pytest.raises(BadInput, match=rf"agents\[0\].*{ending}$"):
            load_scene(str(scene))


def test_positions_in_metres_go_by_the_map(tmp_path):
    (tmp_path / "plan").write_bytes(plan(WALLS))
    (tmp_path / "a.csv").write_text("x (m),y (m)\n0.7,0.2\n")
    stage = load_scene(
        str(tmp_path / "plan"), Extras(MapOptions(resolution=0.5), tmp_path / "a.csv")
    )
    assert [agent.at for agent in stage.scene.agents] == [(1, 2)]


def test_scattering_follows_the_seed_the_loop_and_the_room(tmp_path):
    def scattered(count, seed=0):
        loop = [[-0.5, -0.5], [5.5, -0.5], [5.5, 4.5], [-0.5, 4.5]]
        wishes = [{"count": 1, "kind": "cart"}, {"count": count, "inside": loop}]
        more = {"kinds": {"cart": {"size": 2}}, "scatter": wishes, "seed": seed}
        script = [{"t": 0, "select": [3]}]
        return load_scene(
            str(write_scene(tmp_path, FIELD, [{"id": 2, "at": [0, 0]}], script, **more))
        ).scene.agents

    agents = scattered(15)
    assert sorted(agent.id for agent in agents) == list(range(1, 18))
    assert all(agent.at[0] <= 5 for agent in agents[2:])
    assert agents == scattered(15) != scattered(15, seed=1)
    listed = [{"id": agent.id, "at": agent.at, "kind": agent.kind} for agent in agents]
    load_scene(str(write_scene(tmp_path, FIELD, listed, kinds={"cart": {"size": 2}})))  # all fit
    with pytest.raises(BadInput, match=r"scatter\[1\]: there is room for \d+ inside the loop"):
        scattered(30)


def test_flags_override_a_scenes_map_options_and_its_mask_is_beside_it(tmp_path):
    (tmp_path / "land").write_bytes(npy(WALLS * 0 + 1))
    (tmp_path / "mask.png").write_bytes(plan(WALLS))
    options = {"height_scale": 3, "mask": "mask.png"}
    (tmp_path / "scene").write_text(json.dumps({"map": "land", "map_options": options}))
    terrain = load_scene(str(tmp_path / "scene"), Extras(MapOptions(height_scale=5))).terrain
    assert (terrain.heights.max(), terrain.walkable.tolist()) == (5, (~WALLS).tolist())


def test_a_mistyped_key_gets_the_nearest_and_too_many_agents_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"at map_options: .*did you mean 'water_level'"):
        load_scene(str(write_scene(tmp_path, FIELD, [], map_options={"waterlevel": 1})))
    with pytest.raises(BadInput, match="there are 50001, and the limit is 50000"):
        load_scene(str(write_scene(tmp_path, FIELD, [{}] * 50_001)))


def test_the_published_schema_is_current_and_judges_scenes():
    published = json.loads((ROOT / "docs/scene.schema.json").read_text())
    assert published == json.loads(format_schema()), "sketchpath schema > docs/scene.schema.json"
    validator = jsonschema.Draft202012Validator(published)
    validator.check_schema(published)
    for path in [*ROOT.glob("examples/*/scene.json"), *ROOT.glob("maps/bundled/*.json")]:
        validator.validate(json.loads(path.read_text()))
    for fault in {"agnets": []}, {"script": [{"t": 0}]}, {"format": 2}:
        assert not validator.is_valid({"map": "valley", **fault})


@pytest.mark.parametrize(
    "text",
    [
        'id,x,y,note\n1,9,0,"see\n7,5,1,this"\n2,2,1,ok\n',
        'x;y;"a long\r\nheading";id\r\n9;0;"a\r\n\r\n# b\r\n";1\r\n2;1;6" tall;2\r\n',
        'x,y\n# a remark,"left open\n9,0\n2,1\n',
    ],
)
def test_a_quoted_field_may_span_lines(table, text):
    assert table(text) == [(1, (9, 0)), (2, (2, 1))]


def test_a_quotation_that_never_ends_swallows_no_row(table):
    with pytest.raises(BadInput, match="line 4: a quotation mark is opened"):
        table('x,y,note\n1,1,"a\nb"\n2,1,"c\n3,1,d\n')
    with pytest.raises(BadInput, match=r"line 2: .* left open"):
        table('x,y,note\n1,1,"a\n2,1,"b\n')


@pytest.mark.parametrize(
    ("name", "encoding"), [("山田\u3000太郎", "shift_jis"), ("Ђорђе Ѓ", "cp1251"), ("丂亐", "gbk")]
)
def test_the_encoding_of_a_column_that_is_not_read_does_not_matter(table, name, encoding):
    assert table(f"x,name,y\r\n1,{name},2\r\n", encoding) == [(1, (1, 2))]
