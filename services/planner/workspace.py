"""The memory that searches reuse. It carries nothing from one search to the next."""

import numpy as np

from sketchpath.services.common.world.grid_search import Searcher
from sketchpath.services.planner.guides.rows import new_guide
from sketchpath.services.planner.guides.shortest import new_finder
from sketchpath.services.planner.ledger import MOST_STEPS
from sketchpath.services.planner.search.extension import new_space
from sketchpath.services.planner.search.sipp import PLANNED_COLUMNS

MOST_GUIDE_ROWS = 2**20
LONGEST_EXTENSION_ROWS = 2**14  # of a guide, for one search


class SearchWorkspace:
    """Pages that are never touched take no memory, so the sizes are generous."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self.finder = searcher, new_finder(searcher.scratch)
        self.space = new_space(2 * LONGEST_EXTENSION_ROWS + 64)
        self.marks = np.zeros(len(searcher.scratch.cost), np.uint8)  # by cell, and all zero
        self.guide = new_guide(MOST_GUIDE_ROWS)
        self.steps = np.empty((2 * MOST_STEPS, PLANNED_COLUMNS), np.int32)

    def __reduce__(self) -> tuple[type["SearchWorkspace"], tuple[Searcher]]:
        return SearchWorkspace, (self._searcher,)
