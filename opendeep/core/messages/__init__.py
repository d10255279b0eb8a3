"""Notes and failures as a code with values. Their English words are in the TOML files beside this one.

Code decides by `message.code`, never by words, and an interface words the code in its own language. A `Message` is
also its English text, so it fits every field that the public values declare as `str`.
The client hands out `plain` copies.
"""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import msgspec

T = TypeVar("T")
Codes = dict[str, tuple[str, dict[str, Any]]]  # each message's code and values, by its text


class Message(str):
    """`Message("search.timed_out", seconds=3)` is the entry `timed_out` of search.toml. Values are JSON values."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: Any) -> Self:
        return cls.with_text(fill(catalogue(code.partition(".")[0]), code, values), code, values)

    @classmethod
    def with_text(cls, text: str, code: str, values: dict[str, Any]) -> Self:
        message = str.__new__(cls, text)
        message.code, message.values = code, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self.with_text, (str(self), self.code, self.values)

    def cleaned(self, clean: Callable[[str], str]) -> "Message":
        """With `clean` applied to its text and to every text among its values."""
        values = {name: _cleaned(value, clean) for name, value in self.values.items()}
        return self.with_text(clean(self), self.code, values)


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    return value.cleaned(clean) if isinstance(value, Message) else clean(value) if isinstance(value, str) else value


@cache
def catalogue(area: str) -> dict[str, str]:
    """The English templates of one file, by code."""
    entries = tomllib.loads(Path(__file__).with_name(f"{area}.toml").read_text("utf-8"))
    return {f"{area}.{name}": template for name, template in entries.items()}


def fill(templates: Mapping[str, str], code: str, values: Mapping[str, Any]) -> str:
    """An entry whose name ends in `_one` is used when the value `count` is 1."""
    singular = templates.get(f"{code}_one") if values.get("count") == 1 else None
    return (singular or templates[code]).format(**values)


def code_of(text: object) -> str:
    """Empty for text that has no code, such as a note that an earlier release stored."""
    return text.code if isinstance(text, Message) else ""


def as_text(value: object) -> str:
    """The `enc_hook` that msgspec needs for any value that may hold a message."""
    if not isinstance(value, Message):
        raise TypeError(f"Cannot encode {type(value).__name__}")
    return str(value)


def to_json(value: object) -> bytes:
    """Messages become their text. Store `codes_in(value)` beside it to get them back."""
    return msgspec.json.encode(value, enc_hook=as_text)


def codes_in(value: object) -> Codes:
    codes: Codes = {}

    def collect(message: Message) -> str:
        codes[as_text(message)] = message.code, msgspec.to_builtins(message.values, enc_hook=collect)
        return str(message)

    msgspec.to_builtins(value, enc_hook=collect)
    return codes


def with_codes(value: T, codes: Codes) -> T:
    """A stored value, with its messages restored."""

    def restore(text: str) -> str:
        if text not in codes:
            return text
        code, values = codes[text]
        return Message.with_text(text, code, with_codes(values, {t: c for t, c in codes.items() if t != text}))

    return map_texts(value, restore) if codes else value


def plain(value: T) -> T:
    """With ordinary strings only, which every serialiser takes."""
    return cast(T, map_texts(value, str))


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(map_texts(item, change) for item in value)
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{spec.name: map_texts(getattr(value, spec.name), change) for spec in fields(value)})
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.replace(value, **map_texts(msgspec.structs.asdict(value), change))
    return value
