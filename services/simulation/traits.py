"""An agent's speed, team and hold, and what follows for those whose way is guarded."""

import numpy as np

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Longs
from sketchpath.protocol.state import IDLE, STUCK, THOUSANDTHS, UNPLANNED
from sketchpath.services.common.world.teams import TOLD_GUARDED, yielding_to
from sketchpath.services.simulation import following, steering
from sketchpath.services.simulation.transaction import Transaction


def set_traits(transaction: Transaction, command: commands.Set) -> None:
    world = transaction.world
    slots, agents = np.unique(world.slots(command.agents)), world.agents
    if command.speed is not None:
        changed = slots[np.abs(world.speeds[slots] - command.speed) * THOUSANDTHS > 0.5]
        for agent in sorted(world.drives.keys() & world.ids[changed].tolist()):
            anew = commands.Drive(agent, world.drives[agent].velocity, world.steered[agent])
            steering.drive(transaction, world.slots([agent]), anew)
        transaction.update("speed", changed, round(command.speed * THOUSANDTHS))
        transaction.cut(changed)
    teams, holds = agents["team"][slots], agents["hold"][slots]
    if command.team is not None:
        transaction.update("team", slots, command.team)
    if command.hold is not None:
        transaction.update("hold", slots, command.hold)
    if len(changed := slots[(teams != agents["team"][slots]) | (holds != agents["hold"][slots])]):
        # An idle one may be about to make way, and another about to push its former fellows.
        is_turncoat = agents["team"][slots] != teams
        transaction.cut(np.union1d(changed[agents["phase"][changed] == IDLE], slots[is_turncoat]))
        transaction.retry_stuck()
        following.note_guards_changed(transaction)


def retry_guarded(transaction: Transaction, movers: Longs) -> None:
    """Those who wait for a guard try again when any moves. One that waits itself is no news."""
    agents = transaction.world.agents
    is_waiting = agents["told"] == TOLD_GUARDED
    if len(waiting := np.flatnonzero(is_waiting & (agents["phase"] == STUCK))):
        movers, teams = movers[~is_waiting[movers]], agents["team"][waiting]
        for team in np.unique(teams).tolist():
            if not yielding_to(transaction.world, team)[movers].all():
                transaction.update("phase", waiting[teams == team], UNPLANNED)
