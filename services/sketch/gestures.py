"""What a stroke means. In each mode the first row that fits wins."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sketchpath.protocol import commands
from sketchpath.protocol.arrays import Bools
from sketchpath.protocol.messages import Stroke, Submit
from sketchpath.protocol.values import Event, Mode
from sketchpath.services.sketch import effects
from sketchpath.services.sketch.amendments import appendings, bridgings, deletions, edits
from sketchpath.services.sketch.effects import Effect, Pointless
from sketchpath.services.sketch.situation import Situation
from sketchpath.services.sketch.treatment import TooLong

Test = Callable[[Situation], object]


@dataclass(frozen=True)
class Rule:
    selection: Literal["any", "some", "none"]
    fits: Test
    gesture: str
    effect: Callable[[Situation], Effect] | None = None
    selects: Callable[[Situation], Bools] | None = None
    hint: str = ""


def _anything(_: Situation) -> bool:
    return True


def _empty(s: Situation) -> bool:
    return not len(s.drawn)


def _off_the_map(s: Situation) -> bool:
    return not len(s.on_ground)


def _tap_on_ground(s: Situation) -> bool:
    return s.is_tap and not _off_the_map(s)


def _tap_on_agent(s: Situation) -> bool:
    return s.is_tap and s.agent_at_start is not None


def _long_press(s: Situation) -> bool:
    return s.is_long_press and not _off_the_map(s)


def _loop(s: Situation) -> bool:
    return s.loop is not None


def _from_the_group(s: Situation) -> bool:
    starts_there = s.starts_on_selected or (s.starts_by_selected and not _loop(s))
    return starts_there and not s.is_still and not _off_the_map(s)


def _over_the_gap(s: Situation) -> bool:
    """Those that have stopped at a gap stand on the route's end, where an append would start."""
    if not _from_the_group(s):
        return False
    return sum(len(each.walk.slots) for each in bridgings(s)) == int(s.selected.sum())


def _round_agents(s: Situation) -> bool:
    return bool(s.encircled.any())


def _across_fence(s: Situation) -> bool:
    return not s.is_still and bool(s.fences_touched)


def _on_fence(s: Situation) -> bool:
    return s.is_still and bool(s.fences_touched)


EMPTY = Rule("any", _empty, "ignored", hint="the stroke has no points")
OFF_THE_MAP = Rule("any", _off_the_map, "ignored", hint="the stroke is off the map")

RULES: dict[Mode, tuple[Rule, ...]] = {
    "path": (
        EMPTY,
        Rule("any", _tap_on_agent, "select", selects=effects.tapped_selection),
        Rule("some", _long_press, "goto", effects.go_to),
        Rule("any", _tap_on_ground, "clear", selects=effects.empty_selection),
        Rule("some", _over_the_gap, "path", effects.amend(bridgings)),
        Rule("some", _from_the_group, "path", effects.follow),
        Rule("any", _round_agents, "select", selects=effects.encircled_selection),
        Rule("none", _loop, "fence", effects.fence_loop),
        Rule("none", _across_fence, "lift", effects.lift),
        OFF_THE_MAP,
        Rule("none", _anything, "ignored", hint="circle some agents first, then draw a path"),
        Rule("some", deletions, "delete", effects.amend(deletions)),
        Rule("some", _loop, "area", effects.fill_area),
        Rule("some", appendings, "append", effects.amend(appendings)),
        Rule("some", edits, "edit", effects.amend(edits)),
        Rule("some", _anything, "path", effects.follow),
    ),
    "fence": (
        EMPTY,
        Rule("any", _loop, "fence", effects.fence_loop),
        Rule("any", _on_fence, "lift", effects.lift),
        Rule("any", lambda s: s.is_still, "ignored", hint="there is no fence here to lift"),
        Rule("any", _anything, "fence", effects.fence_line),
    ),
    "area": (
        EMPTY,
        Rule("none", _anything, "ignored", hint="select some agents first, in path mode"),
        Rule("some", _loop, "area", effects.fill_area),
        Rule("some", _anything, "ignored", hint="draw a loop round the area"),
    ),
}


def rule_for(situation: Situation) -> Rule:
    selection = "some" if situation.selected.any() else "none"
    return next(
        rule
        for rule in RULES[situation.stroke.tool.mode]
        if rule.selection in ("any", selection) and rule.fits(situation)
    )


def selection_after(rule: Rule, situation: Situation) -> list[int]:
    chosen = rule.selects(situation) if rule.selects else situation.selected
    found: list[int] = situation.state.ids[chosen].tolist()
    return found


def interpret(situation: Situation) -> tuple[Submit, Effect]:
    rule, stroke = rule_for(situation), situation.stroke
    try:
        if rule.selects:
            effect = Effect(commands.Select(selection_after(rule, situation)))
        elif rule.effect:
            effect = rule.effect(situation)
        else:
            raise Pointless(rule.hint)
    except (Pointless, TooLong) as why:
        return ignored(stroke, str(why) or "the stroke is too long"), Effect(None)
    said = effect.command, rule.gesture, effect.notices
    return Submit(stroke.sender, stroke.number, *said, person=stroke.tool.person), effect


def ignored(stroke: Stroke, hint: str) -> Submit:
    notices = [Event("notice", reason=hint)]
    return Submit(stroke.sender, stroke.number, None, "ignored", notices, stroke.tool.person)
