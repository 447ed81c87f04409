"""Who does something. Each person has a selection, numbered groups, an undo history and a lesson.

Pages are numbered from FIRST_PAGE on. Scripts and clients are NOBODY: they use the window's
selection, groups, history and lesson, but their orders are no person's.
"""

NOBODY, WINDOW, FIRST_PAGE = range(3)


def seat_of(person: int) -> int:
    """The person whose selection, groups, history and lesson this one uses."""
    return max(person, WINDOW)
