"""One run with `--web` for each module, and pages on it."""

import pytest

from tests.support.browser import chromium
from tests.support.pages import Page, served
from tests.support.processes import write_scene
from tests.support.rig import block_of

FIELD = ["." * 60] * 36


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    with served(write_scene(folder, FIELD, block_of(6, 8, 2, 4, spacing=2)), folder) as run:
        yield run


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser, run):
    return Page(browser, run)


@pytest.fixture
def visit(browser, run):
    """Opens a page of a new person's, in a window of its own."""
    pages = []

    def opened(size=(1180, 820)):
        pages.append(Page(browser.another(), run, size=size))
        return pages[-1]

    yield opened
    thrown = [page.browser.heard("Runtime.exceptionThrown") for page in pages]
    for page in pages:
        page.browser.close_tab()
    assert not any(thrown)
