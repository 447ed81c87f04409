"""What to do next with the tool in hand, and what the stroke under way would do."""

from sketchpath.protocol.messages import Preview
from sketchpath.protocol.state import State
from sketchpath.services.common.documents.sentence import hint_in
from sketchpath.services.common.people import FIRST_PAGE
from sketchpath.services.common.tools.buttons import has_waypoints

FIRST_HINT = "Circle some agents, then draw a path"
HINTS = {
    "fence": "Draw a line or a loop to fence it off; tap a fence to lift it",
    "area": "Circle the ground that the selection should fill",
    "line": "Draw the line that the selection should stand on",
    "shape": "Draw a shape in one stroke or several, then pause",
    "template": "Draw a circle, square, wedge, line, column, arrow, star, or one of your own",
    "spawn": "Tap or draw to add agents",
    "scatter": "Draw a loop, and agents are scattered inside it",
    "remove": "Rub over agents to remove them",
    "block": "Draw to put down boulders",
    "unblock": "Draw over boulders, trees or walls to clear them",
}
GESTURE_WORDS = {"goto": "go to", "lift": "lift fence", "ignored": "nothing yet"}
FIRST_WAYPOINT = "Tap to place waypoints of your own, or press Auto to edit the automatic ones"
MORE_WAYPOINTS = "Tap to place or lift a waypoint. Draw from one to another for a one-way link"
TOOLS = "path", "behaviour", "waypoints", *HINTS


def hint_for(tool: str, state: State, person: int) -> str:
    """The tool is the brush in hand, or else the mode."""
    if tool == "behaviour":
        return hint_in(state, person)
    if tool == "waypoints":
        return MORE_WAYPOINTS if has_waypoints(state) else FIRST_WAYPOINT
    if tool != "path":
        return HINTS.get(tool, "")
    is_untouched = not (state.person(person).undoable or len(state.selection_of(person)))
    if state.hint and is_untouched and person >= FIRST_PAGE:  # the window knows when it was used
        return state.hint
    if not len(state.ids):
        return "Choose Add on the toolbar, and put down some agents"
    ours = state.person(person)
    if state.last_order if person < FIRST_PAGE else ours.undoable + ours.redoable:
        return ""
    return "Now draw a path for them" if len(state.selection_of(person)) else FIRST_HINT


def words_for(preview: Preview) -> str:
    words = preview.words or GESTURE_WORDS.get(preview.gesture, preview.gesture)
    return f"{words} {len(preview.agents):,}" if preview.gesture == "select" else words
