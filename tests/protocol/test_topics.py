from typing import get_args

from docs.make_protocol import PAGE, page
from sketchpath.protocol.messages import Message
from sketchpath.protocol.topics import BY_MESSAGE, BY_NAME


def test_every_message_has_a_topic_and_no_topic_begins_another():
    assert set(get_args(Message)) == BY_MESSAGE.keys()
    assert not [(a, b) for a in BY_NAME for b in BY_NAME if a != b and b.startswith(a)]


def test_the_wire_specification_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m docs.make_protocol"
