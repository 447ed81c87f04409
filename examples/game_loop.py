"""Sketchpath as a game's crowd engine: the game owns the clock, and asks for positions each frame.

    sketchpath run valley --headless --clock external --join-file run.join &
    python examples/game_loop.py run.join

A squad marches to the farthest agent. On the way a rock falls on its path, and a scout is lost.
"""

import math
import sys

from sketchpath.protocol import Client, connect

FRAME_SECONDS = 1 / 60
ROCKFALL_FRAME = 30
LONGEST_GAME_FRAMES = 60 * 300


def play(world: Client) -> None:
    places = world.positions()
    first = places[min(places)]
    by_distance = sorted(places, key=lambda agent: math.dist(places[agent], first))
    squad, target = by_distance[:6], by_distance[-1]
    world.order(squad, goal=places[target][:2])
    marching = set(squad)

    for frame in range(LONGEST_GAME_FRAMES):
        world.step(FRAME_SECONDS)
        places = world.positions()  # a real game would draw these
        if frame == ROCKFALL_FRAME:
            way = world.plans([squad[0]])[squad[0]]
            rock = way[len(way) // 2]
            world.block([(round(rock.x), round(rock.y))])
            world.remove([squad[-1]])
        for event in world.events():
            print(f"{event.t:6.2f} s  {event.event} {event.agents} {event.reason}")
            if event.event in ("arrived", "removed", "stuck"):
                marching -= set(event.agents)
        if not marching:
            break
    x, y, _ = places[squad[0]]
    print(f"after {world.time:.2f} s, agent {squad[0]} is at ({x:.1f}, {y:.1f})")


if __name__ == "__main__":
    with connect(sys.argv[1]) as world:
        play(world)
