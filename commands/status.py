"""`status`: the services of a running stack."""

import time

import msgspec

from sketchpath.commands.joined import AsJson, Host, JoinFile, guest_name
from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.joining import JOIN_SECONDS, join
from sketchpath.protocol.messages import Inquiry, Status
from sketchpath.protocol.replica import RESEND_SECONDS


def status(join_file: JoinFile, host: Host = None, as_json: AsJson = False) -> None:
    """Show the services of a running stack."""
    with join(join_file, guest_name("status"), (Status,), host=host) as bus:
        deadline, answers = time.monotonic() + JOIN_SECONDS, list[Status]()
        while not answers:
            if time.monotonic() > deadline:
                raise JobFailed(f"{join_file}: the launcher does not answer")
            bus.publish(Inquiry(bus.name))
            answers = [one for one in bus.receive(RESEND_SECONDS) if isinstance(one, Status)]
    print(msgspec.json.encode(answers[-1]).decode() if as_json else _in_words(answers[-1]))


def _in_words(found: Status) -> str:
    lines = [f"at {found.t:.1f} s", f"{'service':<20}{'pid':>8}{'restarts':>10}  status"]
    for service in found.services:
        name = service.name + " (remote)" * service.remote
        state = service.status + ", standing by" * (service.alive and not service.active)
        lines.append(f"{name:<20}{service.pid:>8}{service.restarts:>10}  {state}")
    if dropped := [f"{count} {cause}" for cause, count in found.dropped.items() if count]:
        lines.append(f"dropped messages: {', '.join(dropped)}")
    return "\n".join(lines)
