"""Planning a recording's batches again, each with the start and the budget that it had then."""

from collections import defaultdict
from collections.abc import Iterator

from sketchpath.protocol.messages import Entry, Submit, Work
from sketchpath.protocol.recording import Recording, Stretch
from sketchpath.services.common.runtime.rerun import Rerun
from sketchpath.services.common.world.state import WorldState
from sketchpath.services.planner.dispatcher import Dispatcher


def rerun_planners(recording: Recording, stretch: Stretch) -> Iterator[Rerun]:
    """Each planner that worked, from the first batch that it began with a fresh mind."""
    batches: dict[str, list[tuple[Work, Submit | None]]] = defaultdict(list)
    numbered: dict[str, int] = defaultdict(int)
    for _, message in recording.messages("work", "submit"):
        if isinstance(message, Work):
            covered = stretch.opening.snapshot.sequence <= message.sequence <= stretch.sequence
            if covered and (message.fresh or batches[message.sender]):
                batches[message.sender].append((message, None))
        elif isinstance(message, Submit) and message.number > numbered[message.sender]:
            numbered[message.sender] = message.number
            if (own := batches.get(message.sender)) and own[-1][1] is None:
                own[-1] = own[-1][0], message
    for own in batches.values():
        yield from _rerun(stretch, own)


def _rerun(stretch: Stretch, batches: list[tuple[Work, Submit | None]]) -> Iterator[Rerun]:
    world = WorldState(stretch.opening.snapshot)
    dispatcher, entries = Dispatcher(world), iter(stretch.entries)
    for work, submit in batches:
        while world.sequence < work.sequence:
            entry: Entry = next(entries)
            world.apply(entry)
            dispatcher.note(entry)
        if work.fresh:
            dispatcher = Dispatcher(world)
        if work.start_tick is not None:
            proposal = dispatcher.propose(work.start_tick, work.budget, work.ahead_tick)
            label = f"{work.sender}'s batch at tick {world.tick}, after entry {work.sequence}"
            yield Rerun(label, submit and submit.command, proposal)
