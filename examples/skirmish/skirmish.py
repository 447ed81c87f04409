"""A small strategy game on `sketchpath.World`. Destroy the red barracks before yours falls.

Drag the left button to select. Click the right button to send, or drag it to draw the way; Shift
queues. W A S D moves the hero, H makes the selection hold its ground, and Esc quits.
"""

import sys

import numpy as np
import pygame
from scipy.spatial import KDTree

import sketchpath

BLUE, RED = 0, 1
FRAME_SECONDS, THINK_SECONDS = 1 / 60, 0.25
SIGHT_CELLS, REACH_CELLS = 6.0, 1.5
FOOT = {"road": 1.4, "sand": 0.6}
KINDS = {
    "soldier": {"speed": 3.5, "terrain": FOOT},
    "hero": {"speed": 4.5, "terrain": FOOT},
    "barracks": {"size": 3},
}
HEALTH = {"soldier": 10.0, "hero": 120.0, "barracks": 200.0}
DAMAGE = {"soldier": 3.0, "hero": 12.0, "barracks": 0.0}  # a second
RADIUS = {"soldier": 0.38, "hero": 0.48, "barracks": 1.5}
WOUNDED_SHARE, WOUNDED_SPEED = 0.4, 2.0
GROUND = {"grass": "#7fae62", "road": "#c2b28f", "sand": "#e4d398", "wall": "#4a4a52"}
COLOURS = {BLUE: "#2464e2", RED: "#cc2c2c"}


def make_map(width, height, gate):
    """A wall down the middle, with a gate on the road and a sandy breach to the south."""
    surfaces = np.full((height, width), "grass")
    middle, road = width // 2, slice(height // 2 - gate // 2, height // 2 + gate // 2 + 1)
    surfaces[height - 3 * gate :, middle - 3 * gate : middle + 3 * gate] = "sand"
    surfaces[: height - gate, middle] = "wall"
    surfaces[road, 4:-4] = "road"
    return surfaces, [(middle, y) for y in range(road.start, road.stop)]


class Unit:
    def __init__(self, kind, team):
        self.kind, self.team, self.health = kind, team, HEALTH[kind]
        self.order = None  # the player's latest, until it ends
        self.prey = None
        self.holds = kind == "barracks"


class Game:
    """The rules. They know nothing of the window."""

    def __init__(self, size=(64, 40), gate=3, army=24, recruits=(2, 1), recruit_seconds=3.0):
        self.surfaces, gateway = make_map(*size, gate)
        self.world = sketchpath.World(self.surfaces != "wall", surfaces=self.surfaces, kinds=KINDS)
        self.army, self.recruits, self.recruit_seconds = army, recruits, recruit_seconds
        self.units, self.blows, self.news, self.winner = {}, [], "", None
        self.homes = {BLUE: (5, size[1] // 2), RED: (size[0] - 6, size[1] // 2)}
        self.barracks = {
            team: self.enlist("barracks", team, near=home)[0] for team, home in self.homes.items()
        }
        self.world.set(self.barracks.values(), hold=True)
        self.hold(self.enlist("soldier", RED, at=gateway), True)
        (self.hero,) = self.enlist("hero", BLUE, near=(10, size[1] // 2))
        for team, home in self.homes.items():
            self.enlist("soldier", team, near=home, count=army // 3)
        self.due = {self.think: 0.0, self.recruit: recruit_seconds, self.raid: 8.0}

    def enlist(self, kind, team, **where):
        ids = self.world.spawn(kind=kind, team=team, **where)
        self.units.update((key, Unit(kind, team)) for key in ids)
        return ids

    def soldiers(self, team):
        return [k for k, unit in self.units.items() if (unit.kind, unit.team) == ("soldier", team)]

    def hold(self, ids, holds):
        self.world.stop(ids)
        self.world.set(ids, hold=holds)
        for key in ids:
            self.units[key].holds, self.units[key].order, self.units[key].prey = holds, None, None

    def command(self, ids, points, queue=False):
        """One point is a goal, and more are a path. They chase nobody until they are there."""
        way = {"path": points} if len(points) > 1 else {"goal": points[0], "facing": 0}
        self.world.set(ids, hold=False)
        order = self.world.order(ids, queue=queue, **way)
        for key in ids:
            self.units[key].holds, self.units[key].order, self.units[key].prey = False, order, None

    def step(self, seconds, stick=(0, 0)):
        if self.hero in self.units:
            self.world.drive(self.hero, np.multiply(stick, 2 * KINDS["hero"]["speed"]))
        self.world.step(seconds)
        for event in self.world.events():
            self.hear(event)
        for chore, due in self.due.items():
            if self.world.time >= due and self.winner is None:
                self.due[chore] = due + chore()

    def hear(self, event):
        units = [self.units[key] for key in event.agents if key in self.units]
        for unit in units:
            if event.event in ("arrived", "stuck") and event.order == unit.order:
                unit.order = None
                if event.code == "guarded":
                    self.news = "The way is guarded. Fight through, or draw a way round."
            if event.code == "target_removed":
                unit.prey = None

    def recruit(self):
        for team, home in self.homes.items():
            if count := min(self.recruits[team], self.army - len(self.soldiers(team))):
                self.enlist("soldier", team, near=home, count=max(count, 0))
        return self.recruit_seconds

    def raid(self, team=RED):
        """All who have nothing better to do march on the other side's barracks."""
        units = ((key, self.units[key]) for key in self.soldiers(team))
        idle = [key for key, unit in units if not unit.holds and unit.prey is None]
        self.world.order(idle, goal=self.homes[1 - team])
        return 12.0

    def think(self):
        """Each strikes the nearest enemy if it can reach it, and otherwise goes after it."""
        ids, xy, teams = self.world.ids, self.world.xy, self.world.teams
        self.blows, chases = [], {}
        for team in BLUE, RED:
            ours, theirs = teams == team, teams != team
            gaps, nearest = KDTree(xy[theirs]).query(xy[ours])
            rows = zip(ids[ours].tolist(), ids[theirs][nearest].tolist(), gaps, strict=True)
            for key, enemy, gap in rows:
                unit, large = self.units[key], self.units[enemy].kind == "barracks"
                if gap <= REACH_CELLS + 0.2 + 1.5 * large and DAMAGE[unit.kind]:
                    self.blows.append((key, enemy))
                is_free = unit.kind == "soldier" and not unit.holds and unit.order is None
                if is_free and unit.prey is None and gap <= SIGHT_CELLS:
                    chases.setdefault(enemy, []).append(key)
                    unit.prey = enemy
        for enemy, chasers in chases.items():
            self.world.follow(chasers, enemy, within=REACH_CELLS)
        self.strike()
        return THINK_SECONDS

    def strike(self):
        wounded = []
        for key, enemy in self.blows:
            victim = self.units[enemy]
            was_well = victim.health > WOUNDED_SHARE * HEALTH[victim.kind]
            victim.health -= DAMAGE[self.units[key].kind] * THINK_SECONDS
            if was_well and victim.health <= WOUNDED_SHARE * HEALTH[victim.kind]:
                wounded.append(enemy)
        if wounded:
            self.world.set(wounded, speed=WOUNDED_SPEED)
        if dead := [key for key, unit in self.units.items() if unit.health <= 0]:
            self.world.remove(dead)
        for key in dead:
            if (unit := self.units.pop(key)).kind == "barracks":
                self.winner = 1 - unit.team


class Window:
    def __init__(self, game, scale=18):
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption("Skirmish")
        self.game, self.scale, self.font = game, scale, pygame.font.Font(None, 24)
        height, width = game.surfaces.shape
        self.screen = pygame.display.set_mode((width * scale, height * scale))
        self.ground = pygame.Surface(self.screen.size)
        for (y, x), surface in np.ndenumerate(game.surfaces):
            self.ground.fill(GROUND[surface], (x * scale, y * scale, scale, scale))
        self.selection, self.corner, self.stroke, self.pointer = [], None, [], (0, 0)
        self.keys, self.is_open = set(), True

    def to_cells(self, pixels):
        return np.divide(pixels, self.scale) - 0.5

    def to_pixels(self, cells):
        return (np.add(cells, 0.5) * self.scale).tolist()

    def frame(self, seconds):
        self.selection = [key for key in self.selection if key in self.game.units]
        for event in pygame.event.get():
            self.handle(event)
        keys = self.keys
        stick = (
            (pygame.K_d in keys) - (pygame.K_a in keys),
            (pygame.K_s in keys) - (pygame.K_w in keys),
        )
        self.game.step(seconds, stick)
        self.draw()

    def handle(self, event):
        self.pointer = getattr(event, "pos", self.pointer)
        match event.type, getattr(event, "button", getattr(event, "key", None)):
            case (pygame.QUIT, _) | (pygame.KEYDOWN, pygame.K_ESCAPE):
                self.is_open = False
            case pygame.KEYDOWN, pygame.K_h:
                self.game.hold(self.selection, True)
            case pygame.KEYDOWN, key:
                self.keys.add(key)
            case pygame.KEYUP, key:
                self.keys.discard(key)
            case pygame.MOUSEBUTTONDOWN, pygame.BUTTON_LEFT:
                self.corner = event.pos
            case pygame.MOUSEBUTTONUP, pygame.BUTTON_LEFT if self.corner:
                self.select(self.box())
                self.corner = None
            case pygame.MOUSEBUTTONDOWN, pygame.BUTTON_RIGHT:
                self.stroke = [event.pos]
            case pygame.MOUSEMOTION, _ if self.stroke:
                if pygame.Vector2(event.pos).distance_to(self.stroke[-1]) >= self.scale:
                    self.stroke.append(event.pos)
            case pygame.MOUSEBUTTONUP, pygame.BUTTON_RIGHT if self.stroke:
                queue = bool(self.keys & {pygame.K_LSHIFT, pygame.K_RSHIFT})
                self.game.command(self.selection, self.to_cells(self.stroke), queue)
                self.stroke, self.game.news = [], ""

    def box(self):
        box = pygame.Rect(self.corner, np.subtract(self.pointer, self.corner).tolist())
        box.normalize()
        return box.inflate(self.scale, self.scale)

    def select(self, box):
        world, ours = self.game.world, set(self.game.soldiers(BLUE))
        places = zip(world.ids.tolist(), self.to_pixels(world.xy), strict=True)
        self.selection = [key for key, place in places if key in ours and box.collidepoint(place)]

    def draw(self):
        game, world, screen = self.game, self.game.world, self.screen
        screen.blit(self.ground)
        places = dict(zip(world.ids.tolist(), self.to_pixels(world.xy), strict=True))
        for (key, place), heading in zip(places.items(), world.heading, strict=True):
            self.draw_unit(game.units[key], pygame.Vector2(place), heading, key in self.selection)
        for key, enemy in game.blows:
            if key in places and enemy in places:
                pygame.draw.line(screen, "yellow", places[key], places[enemy])
        if self.corner:
            pygame.draw.rect(screen, "white", self.box(), 1)
        if len(self.stroke) > 1:
            pygame.draw.lines(screen, "white", False, self.stroke, 3)
        verdict = {None: game.news, BLUE: "You have won.", RED: "You have lost."}[game.winner]
        words = verdict or __doc__.split("\n\n")[1].strip()
        screen.blit(self.font.render(words, True, "white", "black"), (6, 6))
        pygame.display.flip()

    def draw_unit(self, unit, place, heading, is_selected):
        screen, radius = self.screen, RADIUS[unit.kind] * self.scale
        if unit.kind == "barracks":
            screen.fill(COLOURS[unit.team], (place - (radius, radius), (2 * radius, 2 * radius)))
        else:
            pygame.draw.circle(screen, COLOURS[unit.team], place, radius)
            nose = place + pygame.Vector2(radius, 0).rotate(heading)
            pygame.draw.line(screen, "white", place, nose, 2)
        if is_selected or unit.kind == "hero" or (unit.holds and unit.kind == "soldier"):
            ring = "white" if is_selected else "gold" if unit.kind == "hero" else "black"
            pygame.draw.circle(screen, ring, place, radius + 2, 2)
        if (share := unit.health / HEALTH[unit.kind]) < 1:
            screen.fill("green", (place - (radius, radius + 5), (2 * radius * share, 3)))


def main():
    window, clock = Window(Game()), pygame.time.Clock()
    while window.is_open:
        window.frame(min(clock.tick(1 / FRAME_SECONDS) / 1000, 0.1))
    pygame.quit()


if __name__ == "__main__":
    sys.exit(main())
