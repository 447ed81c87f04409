"""Scouts' documents, as recordings of format 1 hold them."""

from sketchpath.protocol.values import Document
from sketchpath.services.common.documents.scouting import (
    CHARTS_KEY,
    OUTING_SHARDS,
    Outing,
    Shelves,
    read_charts,
    terrain_values,
    unsqueezed,
)

# An `astar-waypoints` scout at the start of a walk from (0, 0) to (5, 0) of a 6 x 1 map.
SAMPLES = {
    "scouts.charts": (
        "93cf8ce13fa40000000081a677616c6b203194c40e789c6364606060066200001c0005c411789c6360606060"
        "84e2ff4000000a1a03ff9292ff019200ffc201"
    ),
    "scouts.outing.1": (
        "920181019b01059c0405000400ceec53f4440000000000ff009100940102030404000008ff"
    ),
    "scouts.memory.1": (
        "9201810195009400000201c40a789ceb6405000119008fc400c40c789c63656060000000180006"
    ),
    "scouts.search.1": (
        "9201810192c425789c636060606004e2ff40c00865830033940689836826065470098dd683aa030008900cd0c3"
    ),
}


def documents_of(bodies):
    return {key: Document(key, "behaviour", 1, bytes.fromhex(body)) for key, body in bodies.items()}


def test_the_samples_can_be_read():
    documents, shelves = documents_of(SAMPLES), Shelves()
    assert shelves.outings.of(documents, 1).goal == 5
    memory = shelves.memories.of(documents, 1)
    assert terrain_values(memory.marks_on(6, 1)).tolist() == [[2, 3, 0, 0, 0, 0]]
    assert unsqueezed(shelves.searches.of(documents, 1).rows, 5)[0].tolist() == [0, 1, -1, 0, 210]
    assert read_charts(documents).by_shape["walk 1"].table == [[-1, 1], [0, -1]]


def test_damaged_documents_and_those_of_a_later_format_count_as_none():
    later = "9202" + SAMPLES["scouts.outing.1"][4:]
    documents = documents_of({"scouts.outing.1": later, "scouts.memory.1": "ff", CHARTS_KEY: ""})
    shelves = Shelves()
    assert not (shelves.outings.all(documents) or shelves.memories.all(documents))
    assert read_charts(documents) is None


def test_scouts_that_share_a_document_keep_their_own_records_and_the_last_takes_it_along():
    shelf, (one, other) = Shelves().outings, (Outing(n, 0, [], 0, [0]) for n in (1, 2))
    (shared,), _ = shelf.written({}, {1: one, 1 + OUTING_SHARDS: other})
    assert shelf.written({shared.key: shared}, {1: one}) == ([], [])
    (left,), _ = shelf.written({shared.key: shared}, {1: None})
    assert shelf.all({left.key: left}) == {1 + OUTING_SHARDS: other}
    assert shelf.written({left.key: left}, {1 + OUTING_SHARDS: None}) == ([], [left.key])
