"""What each word does: to the sentence, to the character at once, and at last to the behaviours."""

import itertools
from collections.abc import Callable

from msgspec.structs import replace

from sketchpath.protocol.behaviours import MAX_BEHAVIOURS, Action, Animation, Behaviour
from sketchpath.protocol.errands import Errands
from sketchpath.protocol.values import Kind, Moves
from sketchpath.services.behaviour.authoring import answers, clauses, grammars
from sketchpath.services.behaviour.authoring.gestures import Misfit, Said, Setting
from sketchpath.services.behaviour.authoring.grammars import Word
from sketchpath.services.behaviour.authoring.sight import Sight
from sketchpath.services.common.documents import minds
from sketchpath.services.common.documents.sentence import Clause, Sentence, Thing, Way

LEAST_GROUP, MOST_GROUP = 2, 64
MISPLACED: dict[Word, str] = {
    "subject": "another cannot be taught until this is finished or cancelled",
    "target": "that one cannot be chosen now",
    "gait": "that animation needs an arrow or a wave",
    "strike": "that X is on the one who is being taught",
}


class Lesson:
    """A sentence while one drawing is read into it. A Misfit leaves it unfit for use."""

    def __init__(self, sentence: Sentence, sight: Sight) -> None:
        self.sentence, self.sight = sentence, sight
        self.errands = Errands()
        self.behaviours: list[Behaviour] | None = None  # the scene's, once the sentence is complete
        self.removed: Thing | None = None
        self.notice = self.label = ""

    @property
    def setting(self) -> Setting:
        return Setting(self.sentence, self.sight)

    def allows(self, word: Word) -> bool:
        return bool(grammars.after(self.sentence.readings, word))

    def say(self, *words: Said) -> None:
        for said in words:
            self._take(said)

    def _take(self, said: Said) -> None:
        if not (readings := grammars.after(self.sentence.readings, said.word)):
            raise Misfit(MISPLACED.get(said.word, "that does not fit here"))
        is_chosen = said.thing and said.word in ("subject", "target")
        self.label = said.way.steering if said.way else said.word
        self.label = said.thing.noun if said.thing and is_chosen else self.label
        EFFECTS[said.word](self, said)
        if grammars.is_at(readings, grammars.DONE):
            self.sentence = Sentence()
        else:
            self._set(readings=readings, awaits_icon=grammars.is_at(readings, grammars.ICON))
            self._advise()

    def _advise(self) -> None:
        clause = self.sentence.clauses[-1] if self.sentence.clauses else None
        things = {"subject": clause.subject, "target": clause.target} if clause else {}
        nouns = {role: thing.noun if thing else "other" for role, thing in things.items()}
        action = clauses.last_action(clause) if clause and clause.stages and clause.target else None
        may_destroy = bool(action and action.influence == "none" and self.allows("destroy"))
        eats_in_vain = bool(may_destroy and action and action.animation == "eat")
        hint = grammars.hint_for(self.sentence.readings, eats_in_vain).format(**nouns)
        self._set(hint=hint, may_destroy=may_destroy)

    # Choosing

    def _group(self, said: Said) -> None:
        if not LEAST_GROUP <= len(said.members) <= MOST_GROUP:
            raise Misfit(f"a circle must hold {LEAST_GROUP} to {MOST_GROUP} characters")
        self._set(group=said.members, ink=[])

    def _open(self, said: Said) -> None:
        self._named(said.name)
        self._set(editing=said.name)

    def _subject(self, said: Said) -> None:
        """In a group, one who was the subject before goes on where it left off."""
        subject = self._member(said)
        self._settle_way()
        taught = [each for each in self.sentence.clauses if each.stages]
        clause = next((each for each in taught if each.subject == subject), None)
        if self.sentence.editing:
            clause = self._as_taught(subject, self.sentence.editing)
        clause = clause or clauses.aimed(Clause(subject), None, self.sight)
        self._set(clauses=[*(each for each in taught if each is not clause), clause])

    def _target(self, said: Said) -> None:
        self._revise(clauses.aimed(self._clause, self._member(said), self.sight))

    def _member(self, said: Said) -> Thing:
        assert said.thing is not None
        group = self.sentence.group
        if group and (said.thing.is_prop or said.thing.id not in group):
            raise Misfit("that one is not in the group")
        return said.thing

    def _as_taught(self, subject: Thing, name: str) -> Clause:
        own = [each for each in self._named(name) if each.key[0] == subject.type.casefold()]
        if not own:
            raise Misfit(f"that kind does not have {name!r}")
        first = own[0].stages[0].alternatives[0].percepts
        types = {p.target.casefold() for p in (*own[0].ground, *first) if p.type == "target"}
        targets = [thing for thing in self.sight.things if thing.type.casefold() in types]
        target = self.sight.nearest(subject, targets)
        return Clause(subject, target, target, own[0].ground, own[0].stages)

    # Actions

    def _steer(self, said: Said) -> None:
        self._set(way=said.way)

    def _gait(self, said: Said) -> None:
        if way := self.sentence.way:
            self._go(way, said.animation)
            return
        actions = [stage.alternatives[-1].action for stage in self._clause.stages]
        if not (moving := [n for n, action in enumerate(actions) if action.steering != "none"]):
            raise Misfit(MISPLACED["gait"])
        gait = {"animation": said.animation, "means": self._means(said.animation)}
        self._revise(clauses.amended(self._clause, moving[-1], **gait))
        self.notice = f"its last moving stage is now {said.animation}"

    def _act(self, said: Said) -> None:
        self._settle_way()
        self._add(Action(said.animation))

    def _destroy(self, said: Said) -> None:
        """In an edit, a second X takes the first back."""
        undoes = self.sentence.editing and clauses.last_action(self._clause).influence == "destroy"
        self._revise(clauses.amended(self._clause, -1, influence="none" if undoes else "destroy"))
        noun = self._clause.target.noun if self._clause.target else "target"
        self.notice = f"the {noun} will {'no longer' if undoes else 'now'} be used up"

    def _strike(self, said: Said) -> None:
        clause, dropped = self._clause, clauses.last_action(self._clause).animation
        shorter = replace(clause, stages=clause.stages[:-1], aimed_at=clause.target)
        self._revise(clauses.aimed(shorter, clause.target, self.sight))
        self._set(shown={})
        self.notice = f"the last stage, {dropped}, is dropped"

    def _settle_way(self) -> None:
        """An arrow or a wave that got no animation gets the kind's own."""
        if way := self.sentence.way:
            self._go(way, "fly" if self._kind.moves == "fly" else "walk")

    def _go(self, way: Way, animation: Animation) -> None:
        self._add(Action(animation, self._means(animation), way.steering))
        self._set(way=None)
        if not self.sentence.group:  # there it runs on the spot, and stays where the pen needs it
            subject, target = self._clause.subject, self.setting.target
            self.errands = answers.walk(self.sight, subject, target, way, animation)

    def _add(self, action: Action) -> None:
        self._revise(clauses.with_action(self._clause, action, self.sight))
        self._set(shown=self.sentence.shown | {self._clause.subject.id: action.animation})

    def _means(self, animation: Animation) -> Moves:
        return "fly" if animation == "fly" else "swim" if self._kind.moves == "swim" else "walk"

    # Endings

    def _check(self, said: Said) -> None:
        self._settle_way()
        clause, name = self._clause, self.sentence.editing
        clauses.last_action(clause)
        if name:
            key, changes = (clause.subject.type.casefold(), name), clause.stages
            self._named(name)
            self.behaviours = [
                replace(each, ground=clause.ground, stages=changes) if each.key == key else each
                for each in self._known
            ]
            self.notice = f"{name!r} is changed"

    def _icon(self, said: Said) -> None:
        taught = list(self._known)
        for clause in self.sentence.clauses:
            name = _unused(said.name or clauses.name_for(clause), {each.name for each in taught})
            kind, ground, stages = clause.subject.type, clause.ground, clause.stages
            taught.append(
                Behaviour(kind=kind, name=name, ground=ground, stages=stages, icon=said.icon)
            )
        if len(taught) > MAX_BEHAVIOURS:
            raise Misfit(f"a scene holds {MAX_BEHAVIOURS} behaviours; cancel, and delete one")
        news = taught[len(self._known) :]
        self.behaviours = taught
        self.notice = ", and ".join(
            f"every {b.kind or 'agent'} has learnt {b.name!r}" for b in news
        )

    def _delete(self, said: Said) -> None:
        doomed = self._named(said.name)
        self.behaviours = [each for each in self._known if each not in doomed]
        self.notice = f"{said.name!r} is deleted"

    def _remove(self, said: Said) -> None:
        self.removed = said.thing

    @property
    def _known(self) -> list[Behaviour]:
        return minds.behaviours_of(self.sight.state)

    def _named(self, name: str) -> list[Behaviour]:
        if not (found := [each for each in self._known if each.name == name]):
            raise Misfit(f"no behaviour is called {name!r}")
        return found

    @property
    def _clause(self) -> Clause:
        return self.sentence.clauses[-1]

    @property
    def _kind(self) -> Kind:
        return self.sight.state.kinds[self._clause.subject.type]

    def _revise(self, clause: Clause) -> None:
        self._set(clauses=[*self.sentence.clauses[:-1], clause])

    def _set(self, **fields: object) -> None:
        self.sentence = replace(self.sentence, **fields)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name[: clauses.MOST_NAME_CHARACTERS]} {n}" for n in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


EFFECTS: dict[Word, Callable[[Lesson, Said], None]] = {
    "subject": Lesson._subject,
    "target": Lesson._target,
    "group": Lesson._group,
    "arrow": Lesson._steer,
    "wander": Lesson._steer,
    "gait": Lesson._gait,
    "act": Lesson._act,
    "destroy": Lesson._destroy,
    "check": Lesson._check,
    "icon": Lesson._icon,
    "open": Lesson._open,
    "strike": Lesson._strike,
    "delete": Lesson._delete,
    "remove": Lesson._remove,
}
