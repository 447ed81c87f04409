"""For each sentence that an event gives as its reason, the code that a program can compare."""

import re
from functools import lru_cache

GUARDED = "the way is blocked by agents of another team, or by agents that hold their ground"
OTHER = "other"

# The first that is found in the sentence wins.
CODES = {
    "guarded": GUARDED,
    "no_room": "no room",
    "jammed": "cannot make room|cannot step aside",
    "displaced": "cannot get back",
    "target_removed": "that it followed was removed",
    "fenced": "fenced off",
    "too_narrow": "wide enough|too narrow",
    "no_pose": "no pose",
    "way_closed": "way closed|drawn way is blocked|blocked ground|blocked cell",
    "no_way": "no way|closed all round|cannot be reached|cannot reach|cut off",
    "waiting": "waiting for",
}


@lru_cache(maxsize=256)
def code_of(reason: str) -> str:
    found = (code for code, words in CODES.items() if re.search(words, reason))
    return next(found, OTHER) if reason else ""
