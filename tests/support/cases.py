"""Sharing a test's cases between the quick tests and the whole suite."""

import pytest


def slow(*values):
    """A case that only the whole suite runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def sweep(values, quick):
    """Cases of one kind, such as seeds. The first `quick` of them are quick tests too."""
    return [*values[:quick], *map(slow, values[quick:])]
