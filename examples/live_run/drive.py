"""Steers a running Sketchpath: python drive.py run.join"""

import sys
import time
from pathlib import Path

from sketchpath.protocol import connect

join_file, deadline = Path(sys.argv[1]), time.monotonic() + 200
while not join_file.exists() and time.monotonic() < deadline:  # it appears once the run is ready
    time.sleep(0.1)

with connect(join_file) as world:
    scouts = world.spawn([(1, 2), (1, 3), (1, 4)])
    world.fence([(6, 2), (9, 2), (9, 5), (6, 5)])
    world.order(scouts, path=[(2, 3), (14, 3)])  # straight through the fence
    world.wait_until_idle(timeout=60)
    for agent in scouts:
        x, y, _ = world.positions()[agent]
        print(f"agent {agent} rests at ({x:g}, {y:g})")
