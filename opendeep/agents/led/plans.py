"""A small model's plan: numbered look-ups, in which #1 stands for the first one's answer, and what to do with them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile

from opendeep.text.likeness import meaning
from opendeep.text.tokens import tokenize
from opendeep.text.words import words_of

MAX_LOOK_UPS = 6
_SAME_NAME = 0.75  # the share of letters
_NUMBERED = re.compile(r"\W*(\d)[.):] +(.+)")
_REFERENCE = re.compile(r"#(\d)")
_ONLY_A_NAME = meaning("full name")  # "What is the name of #1?" pads a plan of one step


@dataclass(frozen=True, slots=True)
class Plan:
    look_ups: dict[int, str]
    operation: str  # in the model's words, such as "Pick the earlier"

    @property
    def last_steps(self) -> list[int]:
        """The look-ups whose answers no other one uses."""
        used = {earlier for number in self.look_ups for earlier in self.needs(number)}
        return [number for number in self.look_ups if number not in used]

    @property
    def holds_together(self) -> bool:
        """Whether it is one chain of steps or compares two, and each chain starts from something that has a name."""
        starts = (tokenize(self.look_ups[number]) for number in self.starts)
        has_one_end = len(self.last_steps) == 1 or (len(self.last_steps) == 2 and bool(self.operation))
        return (
            len(self.look_ups) > 1
            and has_one_end
            and all(any(token.kind != "word" for token in start[1:]) for start in starts)
        )

    @property
    def starts(self) -> list[int]:
        return [number for number in self.look_ups if not self.needs(number)]

    @property
    def task(self) -> str:
        """The operation without the numbers of its operands."""
        return self.operation.partition("#")[0].strip(" :.?")

    def needs(self, number: int) -> list[int]:
        return [int(earlier) for earlier in _REFERENCE.findall(self.look_ups[number])]

    def path_to(self, number: int) -> list[int]:
        """The look-up, after all that it needs."""
        return sorted({number, *(step for earlier in self.needs(number) for step in self.path_to(earlier))})

    def filled(self, number: int, answers: Mapping[int, str]) -> str:
        return _REFERENCE.sub(lambda reference: answers[int(reference[1])], self.look_ups[number])

    def subjects(self, question: str) -> list[str]:
        """What two like paths are about: the words in which their first look-ups differ, as the question has them."""
        firsts = (self.look_ups[self.path_to(last)[0]] for last in self.last_steps)
        ours, theirs = (first.rstrip("?？ ").split() for first in firsts)
        start = 1 + _shared_words(ours[1:], theirs[1:])
        end = _shared_words(ours[: start - 1 : -1], theirs[: start - 1 : -1])
        while start > 1 and all(" ".join(words[start - 1 : len(words) - end]) in question for words in (ours, theirs)):
            start -= 1  # the question repeats these words for each, as in "Tower of Osk or Tower of Varn"
        return [_as_asked(words[start : len(words) - end], question) for words in (ours, theirs)]


def read_plan(reply: str, question: str) -> Plan:
    """A line that uses two answers, or has no number, is the operation and ends the plan."""
    look_ups: dict[int, str] = {}
    for line in filter(words_of, reply.splitlines()):
        found = _NUMBERED.fullmatch(line.strip())
        if not found and not look_ups:
            continue
        used = set(map(int, _REFERENCE.findall(line)))
        if not found or len(used) > 1 or not used <= look_ups.keys() or int(found[1]) in look_ups:
            return Plan(look_ups, found[2] if found else line.strip())
        is_padding = used and meaning(_REFERENCE.sub("", found[2])) <= _ONLY_A_NAME
        if len(look_ups) < MAX_LOOK_UPS and not is_padding:
            look_ups[int(found[1])] = _respelt(found[2], question)
        if len(look_ups) == 1 and meaning(question) <= meaning(found[2]):  # the rest would lead away from its answer
            break
    return Plan(look_ups, "")


def _respelt(look_up: str, question: str) -> str:
    """A small model miscopies rare names, so each is spelt as the nearest name in the question."""
    names = {token.key: token.text for token in tokenize(question) if token.kind == "name"}
    for token in tokenize(look_up)[1:]:
        if token.kind == "name" and token.key not in names:
            for nearest in get_close_matches(token.key, names, 1, _SAME_NAME):
                look_up = look_up.replace(token.text, names[nearest])
    return look_up


def _as_asked(words: list[str], question: str) -> str:
    """The run of the question's words that is most like these."""
    asked = question.rstrip("?？ ").split()
    runs = (" ".join(asked[start : start + len(words)]).strip(",") for start in range(len(asked)))
    by_spelling = {run.casefold(): run for run in runs}
    own = " ".join(words).removesuffix("'s")
    return next((by_spelling[run] for run in get_close_matches(own.casefold(), by_spelling, 1)), own)


def _shared_words(ours: list[str], theirs: list[str]) -> int:
    """How many words both begin with. Those after the last plain one belong to the names, as "Lake" may."""
    shared = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))]
    return max((count for count, word in enumerate(shared, 1) if word.isalpha() and word.islower()), default=0)
