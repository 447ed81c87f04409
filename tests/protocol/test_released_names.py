"""Everything that `sketchpath.protocol` offered in its first release still takes the same calls.

Each line of released-names.txt is `module:name`, with the parameters of a function or class:
`name` is required, `name=` optional, `:name` only by keyword, and `*name` takes the rest.
Lines may be added at a release, and never changed or removed.
"""

import inspect
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

RELEASED = (Path(__file__).parent / "released-names.txt").read_text("utf-8").splitlines()


def fault_in(thing, words):
    """Why a call that fitted the released parameters no longer does; None if all do."""
    now = inspect.signature(thing)
    positional = [word for word in words if word[0] not in ":*"]
    names = [word.strip(":=") for word in words if word[0] != "*"]
    required = [word.strip(":") for word in words if word[0] != "*" and word[-1] != "="]
    if list(now.parameters)[: len(positional)] != [word.rstrip("=") for word in positional]:
        return f"its parameters are now {now}"
    try:
        now.bind(**dict.fromkeys(names))
        now.bind(**dict.fromkeys(required))
        now.bind(*positional, **dict.fromkeys(names[len(positional) :]))
    except TypeError as error:
        return str(error)
    return None


def test_every_released_name_and_signature_still_works():
    faults = {}
    for line in RELEASED:
        module, _, rest = line.partition(":")
        name, is_called, words = rest.removesuffix(")").partition("(")
        try:
            home = import_module(f"sketchpath.protocol.{module}".rstrip("."))
            thing = reduce(getattr, name.split("."), home)
        except (ImportError, AttributeError) as error:
            faults[line] = str(error)
            continue
        if is_called and (fault := fault_in(thing, words.replace(",", " ").split())):
            faults[line] = fault
    assert len(RELEASED) >= 697
    assert not faults, "\n".join(f"{line}: {fault}" for line, fault in faults.items())


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (lambda a, b=0, d=0, *, c=0, e=0: 0, True),
        (lambda a, b, *, c=0: 0, False),
        (lambda b=0, a=0, *, c=0: 0, False),
        (lambda a, *, b=0, c=0: 0, False),
        (lambda a, b=0: 0, False),
        (lambda a, b=0, *, c=0, e: 0, False),
    ],
)
def test_only_optional_parameters_may_be_added(now, fits):
    assert (fault_in(now, ["a", "b=", ":c="]) is None) == fits
