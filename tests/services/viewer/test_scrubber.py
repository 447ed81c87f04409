from protocol.messages import Clock, Pen, Seek
from services.viewer import scrubber


def test_dragging_on_the_time_line_seeks_and_nothing_can_be_drawn(hand):
    assert not scrubber.scrubber_layers(hand.session, hand.pointer.layout)
    hand.viewer.handle(Clock(0, 0, 0, playhead=(0, 800)), hand.now)
    layout = hand.pointer.layout
    (left, right), y = scrubber.track_in(layout), scrubber.box_in(layout).centre[1]
    assert scrubber.scrubber_layers(hand.session, layout)
    hand.drag(((left + right) / 2, y), (right + 300, 50), (left + (right - left) / 4, y))
    hand.drag((600, 300), (700, 300))
    assert [round(one.ticks) for one in hand.sent if isinstance(one, Seek)] == [400, 800, 200, 200]
    assert not any(isinstance(one, Pen) for one in hand.sent)
