import math
import random
import threading
from contextlib import contextmanager

import msgpack
import msgspec
import numpy as np
import pytest
import zmq

from sketchpath.protocol import commands, connect
from sketchpath.protocol.arrays import pack_floats, pack_ints
from sketchpath.protocol.codec import encode
from sketchpath.protocol.joining import join, read_join_file
from sketchpath.protocol.limits import MAX_FRAME_BYTES, MAX_GUEST_FRAME_BYTES
from sketchpath.protocol.messages import Entry, Health, Pen, PenSample, Probe, Save, Stroke, Submit
from sketchpath.protocol.recording import Recording
from sketchpath.protocol.requests import FROM_ABOVE
from sketchpath.protocol.values import Camera
from sketchpath.services.supervisor.admission import FLOOD, Admission
from tests.support.processes import ROOT, wait_for
from tests.support.stacks import small_stack

SAMPLE = ROOT / "tests" / "protocol" / "samples" / "recording-1.mcap"


def packed(topic, body, version=1):
    return [topic.encode(), msgpack.packb([version, body])]


def pen_at(x):
    return encode(Pen("pen", FROM_ABOVE, [PenSample(x, 0.0, 0.0, False)]))


BAD = [
    ("malformed", [random.Random(0).randbytes(99)]),
    ("malformed", [b"submit", random.Random(1).randbytes(99)]),
    ("malformed", [b"submit", b"", b""]),
    ("malformed", [b"submit", b"\x92\x01" + b"\x91" * 100_000]),
    ("malformed", packed("submit", {"sender": 5, "number": "one", "command": None})),
    ("malformed", packed("submit", {"sender": "a", "number": 1, "command": {"type": "format"}})),
    ("malformed", packed("weather", {})),
    ("malformed", pen_at(math.nan)),
    ("malformed", pen_at(math.inf)),
    ("wrong version", packed("probe", {"sender": "a"}, version=2)),
    ("oversize", [b"submit", bytes(MAX_GUEST_FRAME_BYTES + 1)]),
    ("forbidden", encode(Entry(1, 0))),
    ("forbidden", encode(Save("a"))),
    ("forbidden", encode(Submit("script", 9, commands.Undo()))),
    ("forbidden", encode(Submit("planner.1", 9, commands.Undo()))),
    ("forbidden", encode(Health("a", "sketch", 1, "ready"))),
]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("bad")) as running:
        yield running
        assert [service.restarts for service in running.probe.status().services] == [0] * 4
        assert "Traceback" not in running.log


@contextmanager
def stranger(stack):
    """A socket that the hub has subscribed to."""
    with zmq.Context.instance().socket(zmq.XPUB) as socket:
        socket.linger = 0
        socket.connect(read_join_file(stack.join).publish)
        assert socket.poll(60_000)
        yield socket


def takes_orders(stack):
    with connect(stack.join, 120) as world:
        x, y, _ = world.positions()[6]
        world.order([6], goal=(goal := 3 if x != 3 else 2, y))
        world.wait_until_idle(120)
        return world.positions()[6][0] == goal


@pytest.mark.slow
@pytest.mark.parametrize(("cause", "frames"), BAD, ids=range(len(BAD)))
def test_bad_frames_are_counted_and_dropped(stack, cause, frames):
    before = stack.probe.status().dropped[cause]
    with stranger(stack) as socket:
        socket.send_multipart(frames)
        wait_for(lambda: stack.probe.status().dropped[cause] == before + 1, cause)


@pytest.mark.slow
def test_a_frame_beyond_the_hubs_limit_costs_only_its_senders_connection(stack):
    with stranger(stack) as socket, socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups:
        socket.send_multipart([b"submit", bytes(MAX_FRAME_BYTES + 1)])
        assert hang_ups.poll(60_000)
        socket.disable_monitor()
    assert takes_orders(stack)


@pytest.mark.slow
def test_malformed_arrays_in_well_typed_messages_are_answered_and_harm_nobody(stack):
    nan, huge, top = np.float32([np.nan] * 4).tobytes(), pack_floats([3e38, -3e38] * 3), 2**31 - 1
    arrays = [b"x", b"x" * 12, nan, huge, pack_ints([top] * 12), pack_ints([1, 0, 2, -top])]
    wild = Camera(1e9, 0, -1e9, 0.01, 1, 1e6, 0, -90, 120)
    messages = []
    for data in arrays:
        assignments = [
            commands.Assignment([1], **{"route": pack_floats([3, 2]), key: data}, shared_points=top)
            for key in ("route", "area", "remainder", "resume")
        ]
        given = [*(commands.Assign([one]) for one in assignments), commands.Block(data, False)]
        given += [commands.Enclose(data, data), commands.Propose(data, data)]
        messages += [Submit("odd", 0, command) for command in given]
        for cameras in ([(0, FROM_ABOVE)], [], [(top, FROM_ABOVE), (0, wild)], [(0, wild)]):
            messages.append(Stroke("odd", 0, "odd", data, cameras))
    with join(stack.join, "odd", (Entry,)) as bus:
        for number, message in enumerate(messages, start=1):

            def is_answered(message=msgspec.structs.replace(message, number=number)):  # noqa: B008
                bus.publish(message)
                heard = (entry.submit for entry in bus.receive(0.25) if entry.submit)
                return any((one.sender, one.number) == ("odd", message.number) for one in heard)

            wait_for(is_answered, message)
    assert takes_orders(stack)


@pytest.mark.slow
def test_orders_pass_a_flood_and_a_reader_that_never_reads(stack):
    over = threading.Event()

    def flood(socket):
        for number in range(1, 5_000_000):
            if over.wait(0.001 * (number % 50 == 0)):
                return
            socket.send_multipart(encode(Submit("flood", number, commands.Select([1]))))

    with stranger(stack) as socket, join(stack.join, "stalled", (Entry,)):
        flooding = threading.Thread(target=flood, args=(socket,))
        flooding.start()
        try:
            wait_for(lambda: stack.probe.status().dropped[FLOOD] > 1000, "the flood")
            assert takes_orders(stack)
        finally:
            over.set()
            flooding.join()


def test_a_flood_uses_up_only_its_own_connections_allowance():
    admission, frames = Admission(), encode(Submit("a", 1, commands.Undo()))
    passed = [not admission.refusal(1, frames, step / 10_000) for step in range(50_000)]
    assert sum(passed) == pytest.approx(200 * (5 + 1), rel=0.01)
    assert admission.dropped[FLOOD] == passed.count(False)
    assert not admission.refusal(2, encode(Probe("b")), 5.0)


def test_no_damage_to_a_real_message_can_break_the_gate():
    admission, chance = Admission(), random.Random(0)
    records = [record for record in Recording(SAMPLE) if len(record.data) < 2000]
    for number in range(10_000):
        topic, _, data = chance.choice(records)
        at = chance.randrange(len(data))
        damaged = data[:at] + chance.randbytes(chance.randint(1, 3)) + data[at + 1 :]
        admission.refusal(0, [topic.encode(), damaged], number)
    assert admission.dropped["malformed"] > 5000
