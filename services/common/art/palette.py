"""The colours that mean something.

They differ in lightness as well as in hue, so that they stay apart without red, green or blue
cones. Whatever a colour says, a shape or a word says as well.
"""

Colour = tuple[int, int, int]

BACKDROP = (30, 38, 54)
ZENITH, HORIZON, PLAIN = (88, 146, 220), (216, 228, 236), (128, 150, 146)  # beyond the map
PANEL = (22, 28, 41)
BUTTON = (40, 49, 68)
TEXT = (244, 246, 250)
DIM_TEXT = (156, 167, 188)
DISABLED = (88, 98, 120)

SELECTED = (255, 222, 66)
HIGHLIGHTED = (255, 255, 255)
TROUBLE = (213, 78, 0)
AREA = (110, 190, 245)
FENCE = (96, 24, 72)
OPENED = (200, 172, 124)
KINDS = ((28, 100, 226), (232, 140, 20), (236, 150, 200), (50, 44, 60), (236, 236, 230))
TEAMS = (
    (28, 100, 226),
    (204, 44, 44),
    (244, 208, 40),
    (132, 64, 190),
    (236, 236, 230),
    (232, 140, 20),
    (50, 44, 60),
    (236, 150, 200),
)
# Of the people at pages, by the names that notices call them. The window's is SELECTED.
PEOPLE = {
    "Cyan": (40, 225, 240),
    "Pink": (255, 105, 190),
    "Violet": (165, 125, 255),
    "Lime": (190, 255, 110),
    "Red": (255, 75, 75),
    "Orange": (255, 150, 40),
    "Blue": (70, 145, 255),
    "Teal": (0, 175, 150),
}
ROLES = ((190, 24, 66), (150, 232, 246))  # in a formation: the outline, and the inside
STAGES = ((255, 255, 255), (240, 170, 0), (20, 70, 200), (20, 20, 24), (130, 220, 230))


def unit(colour: Colour) -> tuple[float, float, float]:
    return colour[0] / 255, colour[1] / 255, colour[2] / 255
