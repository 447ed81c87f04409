"""The next-hop table and the steps of an A*, as a student would write them down."""

from collections.abc import Iterator
from typing import Any

from sketchpath.protocol.waypoints import name_of
from sketchpath.services.behaviour.scouts.network import Network
from sketchpath.services.behaviour.scouts.styles.astar import Found
from sketchpath.services.common.documents.scouting import COST_PER_CELL, NOWHERE

Step = dict[str, Any]


def table_of(network: Network, width: int) -> dict[str, dict[str, Any]]:
    """By waypoint: where it is, and which comes next on the way to each other."""
    names = [name_of(node) for node in range(len(network.graph.cells))]
    return {
        name: {
            "at": None if cell == NOWHERE else [cell % width, cell // width],
            "next": {to: names[hop] for to, hop in zip(names, hops, strict=True) if hop != NOWHERE},
        }
        for name, cell, hops in zip(
            names, network.graph.cells.tolist(), network.table(), strict=True
        )
    }


def table_lines(table: dict[str, dict[str, Any]]) -> Iterator[str]:
    """A row for each start, and a column for each destination."""
    pitch = max(map(len, table), default=0) + 1
    yield "".join(name.ljust(pitch) for name in ["", *table]).rstrip()
    for name, row in table.items():
        hops = (row["next"].get(to, "-") for to in table)
        yield "".join(text.ljust(pitch) for text in [name, *hops]) + f" at {_said(row['at'])}"


def steps_of(found: Found, width: int | None) -> list[Step]:
    """Each closes one node and opens others. With a map's width the nodes are its cells."""
    steps: list[Step] = []
    for is_closed, node, _, g, h in found.log[1:].tolist():
        costs = {"g": g, "h": h, "sum": g + h}
        entry: Step = {"at": name_of(node) if width is None else [node % width, node // width]}
        entry |= {name: round(cost / COST_PER_CELL, 2) for name, cost in costs.items()}
        if is_closed:
            steps.append(entry | {"opened": []})
        else:
            steps[-1]["opened"].append(entry)
    return steps


def step_lines(steps: list[Step]) -> Iterator[str]:
    def line(lead: str, entry: Step) -> str:
        return f"{lead:>12} {_said(entry['at']):<12}" + "{g:9.2f}{h:9.2f}{sum:9.2f}".format(**entry)

    yield f"{'':25}{'g':>9}{'h':>9}{'g + h':>9}"
    for number, step in enumerate(steps, 1):
        yield line(f"{number}: close", step)
        yield from (line("open", entry) for entry in step["opened"])


def _said(place: str | list[int] | None) -> str:
    return "({}, {})".format(*place) if isinstance(place, list) else place or "no free cell"
