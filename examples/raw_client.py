"""A client written from docs/protocol.md alone, with pyzmq and msgpack.

    sketchpath run valley --join-file run.join &
    python examples/raw_client.py run.join AGENT X Y

It sends one agent to a point, waits for it to arrive, and prints where it stands.
"""

import json
import secrets
import struct
import sys
import time
from pathlib import Path

import msgpack
import zmq

VERSION = 1
RESEND_MILLISECONDS = 250
PATIENCE_SECONDS = 120
NAME = f"raw.{secrets.token_hex(6)}"


class Link:
    def __init__(self, join_file):
        address = json.loads(Path(join_file).read_text())["address"]
        self.out, self.into = (
            zmq.Context.instance().socket(zmq.PUB),
            zmq.Context.instance().socket(zmq.SUB),
        )
        for socket, endpoint in ((self.out, address["publish"]), (self.into, address["subscribe"])):
            if keys := address.get("keys"):
                socket.curve_serverkey = keys["server"].encode()
                socket.curve_publickey = keys["public"].encode()
                socket.curve_secretkey = keys["secret"].encode()
            socket.linger = 0
            socket.connect(endpoint)
        for topic in ("journal", "snapshot", "probe"):  # the probe last: its echo vouches for all
            self.into.subscribe(topic)
        for topic, body in self.repeat("probe", {"sender": NAME}):
            if topic == "probe" and body["sender"] == NAME:
                break

    def repeat(self, topic=None, body=None):
        """Yields whatever comes, and sends this message again whenever its turn is due."""
        deadline, due = time.monotonic() + PATIENCE_SECONDS, 0
        while (now := time.monotonic()) < deadline:
            if topic and now >= due:
                due = now + RESEND_MILLISECONDS / 1000
                self.out.send_multipart([topic.encode(), msgpack.packb([VERSION, body])])
            if self.into.poll(RESEND_MILLISECONDS):
                heard, data = self.into.recv_multipart()
                version, message = msgpack.unpackb(data)
                if version != VERSION:
                    sys.exit(f"the run speaks version {version}")
                yield heard.decode(), message
        sys.exit("no answer")


def submit(link, number, command):
    """Repeating is harmless: a sender's number is applied once."""
    for topic, entry in link.repeat(
        "submit", {"sender": NAME, "number": number, "command": command}
    ):
        answered = topic == "journal" and entry["submit"]
        if answered and (answered["sender"], answered["number"]) == (NAME, number):
            if entry["refusal"]:
                sys.exit(entry["refusal"])
            return


def wait_for_arrival(link, agent):
    for topic, entry in link.repeat():
        for event in entry["events"] if topic == "journal" else []:
            if event["event"] in ("arrived", "stuck") and agent in event["agents"]:
                return event["event"]
    return None


def snapshot(link):
    chunks = []
    for topic, chunk in link.repeat("request", {"sender": NAME}):
        if topic == "snapshot" and chunk["receiver"] == NAME:
            chunks = [*chunks[: chunk["index"]], chunk["data"]]
            if len(chunks) == chunk["count"]:
                return msgpack.unpackb(b"".join(chunks))[1]
    return None


def resting_cell(state, agent):
    """The x and y of the last row of the agent's plan."""
    ids = [number for (number,) in struct.iter_unpack("<i", state["agents"]["id"])]
    lengths = [number for (number,) in struct.iter_unpack("<i", state["plan_lengths"])]
    last_row = sum(lengths[: ids.index(agent) + 1]) - 1
    return struct.unpack_from("<6i", state["plan_rows"], last_row * 24)[2:4]


def main(join_file, agent, x, y):
    link = Link(join_file)
    assignment = {"agents": [agent], "route": struct.pack("<2f", x, y)}
    submit(link, 1, {"type": "assign", "assignments": [assignment]})
    print(wait_for_arrival(link, agent), *resting_cell(snapshot(link), agent))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4]))
