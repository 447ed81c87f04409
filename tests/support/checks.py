"""Judging a run by its tracks alone, with none of the planner's or the simulation's reasoning."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from sketchpath.protocol.plans import ARRIVE
from sketchpath.protocol.values import TICKS_PER_SECOND, Kind

SEPARATION = 0.7
SPURT = 1.3  # a body may catch up with its plan this fast
SIDES = np.array([[-SEPARATION / 2], [SEPARATION / 2]])
ABSENT = complex(np.nan, np.nan)


def positions(track, times):
    """NaN outside the agent's life."""
    return np.stack(
        [np.interp(times, track[:, 0], track[:, i], np.nan, np.nan) for i in (1, 2)], -1
    )


def along(line, spacing=0.25):
    """Points at most this far apart on a line of (x, y) rows."""
    line = np.asarray(line, float)
    arc = np.r_[0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))]
    marks = np.union1d(np.arange(0, arc[-1], spacing), arc)
    return np.stack([np.interp(marks, arc, axis) for axis in line.T], axis=1)


def closest_approach(bodies):
    """Of (owner, track) pairs. Exact below 1: within a tick every body moves in a straight line."""
    end = round(max(track[-1, 0] for _, track in bodies) * TICKS_PER_SECOND)
    owners, least = np.array([owner for owner, _ in bodies]), np.inf
    lines = [(track[:, 0].copy(), track[:, 1] + 1j * track[:, 2]) for _, track in bodies]
    for first in range(0, end + 1, 2000):
        times = np.arange(first, min(first + 2000, end) + 1) / TICKS_PER_SECOND
        block = np.stack([np.interp(times, *line, ABSENT, ABSENT) for line in lines], axis=1)
        for start in range(0, max(len(times) - 1, 1), 20):
            least = min(least, _closest_in(block[start : start + 21], owners))
    return least


def _closest_in(window, owners):
    """The window has a row for each tick, of each body's place as x + iy."""
    places = window.view(float).reshape(*window.shape, 2)
    low, high = np.fmin.reduce(places), np.fmax.reduce(places)
    alive = np.flatnonzero(~np.isnan(low[:, 0]))
    if len(alive) < 2:
        return np.inf
    reach = 1 + np.hypot(*(high - low)[alive].T).max()
    a, b = alive[KDTree((low + high)[alive] / 2).query_pairs(reach, output_type="ndarray").T]
    between_boxes = np.hypot(*np.maximum(np.maximum(low[a] - high[b], low[b] - high[a]), 0).T)
    may_be_near = (between_boxes < 1) & (owners[a] != owners[b])
    gaps = window[:, a[may_be_near]] - window[:, b[may_be_near]]
    change = np.diff(gaps, axis=0, append=gaps[-1:])
    change[np.isnan(change)] = 0
    share = -(gaps * change.conj()).real / np.maximum((change * change.conj()).real, 1e-18)
    return np.fmin.reduce(np.abs(gaps + share.clip(0, 1) * change), axis=None, initial=np.inf)


def walking_distances(walkable, x, y):
    """From a cell to every cell, in 8 directions without cutting corners."""
    height, width = walkable.shape
    padded, numbers = np.pad(walkable, 1), np.arange(walkable.size).reshape(height, width)
    edges = []
    for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        legal = walkable.copy()
        for ox, oy in ((dx, dy), (dx, 0), (0, dy)):
            legal &= padded[1 + oy : 1 + oy + height, 1 + ox : 1 + ox + width]
        sources = numbers[legal]
        edges.append((np.full(len(sources), np.hypot(dx, dy)), sources, sources + dy * width + dx))
    weights, sources, targets = map(np.concatenate, zip(*edges, strict=True))
    graph = coo_matrix((weights, (sources, targets)), (walkable.size,) * 2)
    return dijkstra(graph, directed=False, indices=y * width + x).reshape(height, width)


def passes_in_order(track, route, within):
    """Whether the track comes this near to every point of the route, one after another."""
    walked, place = along(track[:, 1:3], 0.5).tolist(), 0
    for point in np.asarray(route).tolist():
        while not math.dist(walked[place], point) <= within:
            place += 1
            if place == len(walked):
                return False
    return True


class Outcome:
    def __init__(self, scene, terrain, history):
        self.scene, self.terrain, self.history = scene, terrain, history
        self.tracks = history.tracks("grid")  # the plans; `bodies` are what is shown
        self.seconds = history.tick / TICKS_PER_SECOND
        agents = [*scene.agents, *(agent for step in scene.script for agent in step.spawn or [])]
        self._kinds = {agent.id: scene.kinds.get(agent.kind, Kind()) for agent in agents}

    @cached_property
    def bodies(self):
        return self.history.tracks("natural")

    def kind(self, agent):
        return self._kinds.get(agent, Kind())

    def events(self, name):
        return [event for _, event in self.history.events if event.event == name]

    def agents(self, name):
        return {agent for event in self.events(name) for agent in event.agents}

    def time_of(self, name, agent):
        ticks = [t for t, e in self.history.events if e.event == name and agent in e.agents]
        return ticks[-1] / TICKS_PER_SECOND

    @property
    def gestures(self):
        return [event.gesture for event in self.events("gesture")]

    def end(self, agent):
        return tuple(self.tracks[agent][-1, 1:3].tolist())

    def walked(self, agent):
        return along(self.tracks[agent][:, 1:3])

    def nearest(self, agent, point):
        return np.hypot(*(self.walked(agent) - point).T).min()

    def have_gathered(self, agents, x, y, walkable=None):
        """Whether these agents were told to have arrived, and rest on the 2N nearest free cells."""
        distances = walking_distances(self.terrain.walkable if walkable is None else walkable, x, y)
        for other in self.tracks.keys() - set(agents):
            column, row = np.rint(self.end(other)).astype(int)
            distances[row, column] = np.inf
        limit = np.sort(distances, axis=None)[2 * len(agents) - 1]
        ends = np.array([self.end(agent) for agent in agents]).astype(int)
        near = (distances[ends[:, 1], ends[:, 0]] <= limit + 1e-9).all()
        return bool(near) and self.agents("arrived") >= set(agents)

    def check(self):
        self._check(self.tracks, 1.0)
        self._check(self.bodies, SPURT)
        if self.history.plans.last_rows()[:, ARRIVE].max(initial=0) <= self.history.tick:
            for agent in self.history.ids.tolist():
                assert tuple(self.bodies[agent][-1, 1:3]) == self.end(agent), (
                    f"agent {agent} is off its cell"
                )

    def _check(self, tracks, most_speed):
        walkable = self.terrain.walkable.copy()
        for x, y in self.history.edits:
            walkable[y, x] = True  # scripted changes have checks of their own
        walls, layers = ~np.pad(walkable, 1), {}
        for agent, track in tracks.items():
            kind = self.kind(agent)
            speeds = np.hypot(*np.diff(track[:, 1:3], axis=0).T) / np.diff(track[:, 0])
            assert (speeds <= most_speed * kind.speed + 1e-6).all(), f"agent {agent} is too fast"
            for offset in np.ndindex(kind.size, kind.size):
                body = track[:, :3] + (0, *(np.array(offset) - (kind.size - 1) / 2))
                layers.setdefault(kind.moves == "fly", []).append((agent, body))
                points = along(body[:, 1:]) if kind.moves == "walk" else np.zeros((0, 2))
                x, y = np.rint(points.T[:, None] + SIDES).astype(int) + 1
                assert not walls[y[:, None], x].any(), f"agent {agent} touches a wall"
        for bodies in layers.values():
            assert closest_approach(bodies) >= SEPARATION
