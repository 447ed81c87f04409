from sketchpath.exports.trajectories import RunHistory
from sketchpath.protocol.commands import Act, Undo
from sketchpath.protocol.messages import Entry, Submit
from sketchpath.services.common.world.warm_up_scene import tiny_snapshot


def test_refusals_become_notices_unless_a_service_acted_unasked():
    refused = {"asked": Undo(), "failed": None, "unasked": Act()}
    entries = [
        Entry(number, 0, Submit("test", number, command), reason)
        for number, (reason, command) in enumerate(refused.items(), 1)
    ]
    events = RunHistory(tiny_snapshot(), entries).events
    assert [event.reason for _, event in events] == ["asked", "failed"]
