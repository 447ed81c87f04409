"""`planner`: plan for a run that is here or on another machine."""

import sys
from contextlib import suppress

from sketchpath.commands.joined import Host, JoinFile, guest_name
from sketchpath.protocol.joining import join, read_join_file
from sketchpath.services.common.runtime.setup import Options, Setup


def planner(join_file: JoinFile, host: Host = None) -> None:
    """Plan for a running stack, from here or from another machine."""
    from sketchpath.services.planner.service import main_remote

    name, address = guest_name("planner"), read_join_file(join_file, host)
    join(join_file, name, (), host=host).close()  # a wrong file is told of before any compiling
    print(f"sketchpath: joined {address.publish}; getting ready", file=sys.stderr, flush=True)
    with suppress(KeyboardInterrupt):
        main_remote(Setup("planner", name, address, "", Options(), remote=True))
