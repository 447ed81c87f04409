"""What kind of order an `Order` is: one typed view of its optional fields, to match on."""

from dataclasses import dataclass

from .arrays import Floats, Ints, unpack_floats, unpack_ints
from .values import Order, Placement

POINT_BYTES = 8


@dataclass(frozen=True)
class Path:
    """Along a drawn route."""

    packed: bytes
    patrol: bool

    @property
    def points(self) -> Floats:
        return unpack_floats(self.packed, 2)


@dataclass(frozen=True)
class Goal:
    """To a point, by any way."""

    packed: bytes

    @property
    def point(self) -> Floats:
        found: Floats = unpack_floats(self.packed, 2)[0]
        return found


@dataclass(frozen=True)
class Area:
    """Onto any of these cells. A scene's `area` and its `cells` both become this."""

    packed: bytes

    @property
    def cells(self) -> Ints:
        return unpack_ints(self.packed, 2)


@dataclass(frozen=True)
class Places:
    """A place for each agent, as in a formation. With a route, the agents march there."""

    placement: Placement
    route: bytes

    @property
    def table(self) -> Ints:
        """Rows of (agent, x, y, role)."""
        return unpack_ints(self.placement.places, 4)

    @property
    def are_given(self) -> bool:
        """False while the order waits for its document's owner to give the places."""
        return bool(self.placement.places)


@dataclass(frozen=True)
class Follow:
    """Near another agent, wherever it goes."""

    leader: int
    within: float


@dataclass(frozen=True)
class Escape:
    """Just off forbidden ground."""


Target = Path | Goal | Area | Places | Follow | Escape


def target_of(order: Order) -> Target:
    if order.leader is not None:
        return Follow(order.leader, order.within)
    if order.placement:
        return Places(order.placement, order.route)
    if len(order.route) > POINT_BYTES:
        return Path(order.route, order.staging.patrol)
    if order.route:
        return Goal(order.route)
    return Area(order.area) if order.area else Escape()
