"""Two network namespaces of the test's own, joined only by a bad link.

Each has one tun device. A thread carries the packets between the two, late or not at all.
"""

import heapq
import os
import random
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

# Runs in the new namespace: makes the device, hands it over, and keeps the namespace alive.
KEEPER = """
import fcntl, os, socket, struct, subprocess, sys
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001
tun = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", b"link0", TUN_WITHOUT_HEADER))
for words in (f"address add {sys.argv[1]}/30 dev link0", "link set link0 up", "link set lo up"):
    subprocess.run(["ip", *words.split()], check=True)
channel = socket.socket(fileno=0)
socket.send_fds(channel, [b"."], [tun])
channel.recv(1)
"""


class Host:
    def __init__(self, address, cleanup):
        ours, theirs = socket.socketpair()
        with theirs:
            command = ["unshare", "--net", sys.executable, "-c", KEEPER, address]
            keeper = cleanup.enter_context(subprocess.Popen(command, stdin=theirs))
        cleanup.enter_context(ours)
        (self.tun,) = socket.recv_fds(ours, 1, 1)[1]
        cleanup.callback(os.close, self.tun)
        self.address, self.enter = address, ["nsenter", f"--net=/proc/{keeper.pid}/ns/net"]


class Link:
    def __init__(self, hosts, delay_seconds, jitter_seconds, loss):
        self.hosts, self.is_cut, self.is_over, self.lost = hosts, False, False, 0
        self._delays = delay_seconds - jitter_seconds, delay_seconds + jitter_seconds
        self._loss, self._chance = loss, random.Random(0)

    def carry(self):
        one, other = (host.tun for host in self.hosts)
        under_way = []
        while not self.is_over:
            wait = max(under_way[0][0] - time.monotonic(), 0) if under_way else 0.05
            for source in select.select([one, other], [], [], wait)[0]:
                packet, due = os.read(source, 2**16), self._chance.uniform(*self._delays)
                if self._chance.random() < self._loss:
                    self.lost += 1
                elif not self.is_cut:
                    target = other if source == one else one
                    heapq.heappush(under_way, (time.monotonic() + due, target, packet))
            while under_way and under_way[0][0] <= time.monotonic():
                with suppress(OSError):
                    os.write(*heapq.heappop(under_way)[1:])


@contextmanager
def bad_link(delay_seconds, jitter_seconds, loss):
    with ExitStack() as cleanup:
        hosts = [Host(address, cleanup) for address in ("10.200.0.1", "10.200.0.2")]
        link = Link(hosts, delay_seconds, jitter_seconds, loss)
        carrier = threading.Thread(target=link.carry)
        carrier.start()
        try:
            yield link
        finally:
            link.is_over = True
            carrier.join()
