"""The shape of a typed answer. Every value in it may be null, since the sources may not give it."""

import dataclasses
import json
import math
import re
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self
from urllib.parse import unquote

from opendeep.core.errors import UsageError
from opendeep.core.text import one_line

Path = tuple[str | int, ...]

MAX_SCHEMA = 20_000  # characters
MAX_VALUES = 2_000
_MAX_DEPTH = 30
_NUMBER = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d{1,30})(?:\.\d+)?")
_NOTHING = re.compile(r"\W*(?:not[ _](?:found|known|available|stated|specified)|unknown|n/a|null)\W*|\s*", re.I)
_TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int, "number": int | float}


def pointer(path: Path) -> str:
    """As a JSON Pointer (RFC 6901), such as /dams/0/height."""
    return "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in path)


def leaves(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(data, dict | list):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(inner, (*path, step))
    else:
        yield path, data


def changed(data: Any, change: Callable[[Path, Any], Any], path: Path = ()) -> Any:
    """With `change` applied to each value, outermost first."""
    data = change(path, data)
    if isinstance(data, dict):
        return {key: changed(inner, change, (*path, key)) for key, inner in data.items()}
    return [changed(inner, change, (*path, n)) for n, inner in enumerate(data)] if isinstance(data, list) else data


@dataclasses.dataclass(frozen=True, slots=True)
class Schema:
    definition: dict[str, Any]  # a JSON schema
    python_type: Any = None  # that it was made from

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a JSON schema, a dataclass, a pydantic model or a type made of those. Raises UsageError."""
        if isinstance(given, Mapping):
            return cls(_checked(dict(given)))
        if not (isinstance(given, type) or typing.get_origin(given)):
            kind = type(given).__name__
            raise UsageError(
                f"Bad schema: expected a JSON schema as a dict, a dataclass or a pydantic model, not {kind}."
            )
        from pydantic import PydanticUserError, TypeAdapter

        try:
            return cls(_checked(TypeAdapter(given).json_schema()), given)
        except PydanticUserError as problem:
            raise UsageError(f"Bad schema: {str(problem).partition('. ')[0].splitlines()[0]}.") from None

    def shaped(self, data: Any) -> Any:
        """With null for what is left out or called unknown, and numbers and text converted where that loses nothing."""
        return self._shaped(data, self.definition, 0)

    @property
    def is_flat(self) -> bool:
        """Whether it is an object of plain values, which any server can decode a small model's reply under."""
        properties = self.definition.get("properties", {}).values()
        return bool(properties) and all(
            _is_dict(p) and p.get("type") in ("string", "number", "integer") for p in properties
        )

    def with_nulls(self) -> dict[str, Any]:
        """Of a flat schema."""
        properties = {name: {"type": [p["type"], "null"]} for name, p in self.definition["properties"].items()}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def empty(self) -> Any:
        return self.shaped({}) if "object" in _types_of(self._branch(self.definition, {})) else None

    def description_at(self, path: Path, data: Any) -> str:
        schema, about = self.definition, ""
        for step in path:
            schema, data = _inner(self._branch(schema, data), step), data[step]
            about = about if isinstance(step, int) else str(schema.get("description", ""))
        return about

    def problems(self, data: Any) -> list[tuple[Path, str]]:
        found = [(tuple(error.absolute_path), error.message) for error in _lenient(self.definition).iter_errors(data)]
        if not found and self.python_type:  # which may have validators of its own
            from pydantic import TypeAdapter, ValidationError

            try:
                TypeAdapter(self.python_type).validate_python(data)
            except ValidationError as failure:
                found = [(error["loc"], error["msg"]) for error in failure.errors() if error["input"] is not None]
                places = {path[:n] for path, _ in leaves(data) for n in range(len(path) + 1)}
                found = [(path, message) for path, message in found if path in places]  # and not one of a union's
            except (TypeError, AttributeError):  # a validator of theirs met a null
                pass
        return [(path, one_line(message)[:200]) for path, message in found]

    def instance(self, data: Any) -> Any:
        return _instance(self.python_type, data) if self.python_type else data

    def _shaped(self, value: Any, schema: dict[str, Any], depth: int) -> Any:
        if depth > _MAX_DEPTH:
            return None
        schema = self._branch(schema, value)
        types = _types_of(schema)
        if isinstance(value, dict):
            whole = dict.fromkeys([*schema.get("properties", ()), *schema.get("required", ())]) | value
            return {key: self._shaped(inner, _inner(schema, key), depth + 1) for key, inner in whole.items()}
        if isinstance(value, list):
            return [self._shaped(inner, _inner(schema, n), depth + 1) for n, inner in enumerate(value)]
        if isinstance(value, str):
            if _NOTHING.fullmatch(value) and value not in schema.get("enum", ()):
                return None
            if types & {"integer", "number"} and "string" not in types and _NUMBER.fullmatch(value.strip()):
                value = (float if "." in value else int)(value.replace(",", ""))
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if type(value) in (int, float) and types & {"string", "integer", "number"} == {"string"}:
            return str(value)
        return int(value) if isinstance(value, float) and value.is_integer() and "integer" in types else value

    def _branch(self, schema: dict[str, Any], value: Any, depth: int = 0) -> dict[str, Any]:
        """With its reference followed, and of its alternatives the one that the value is meant for."""
        if depth > _MAX_DEPTH:
            return schema
        parts = [_target(self.definition, schema["$ref"])] if "$ref" in schema else []
        parts += filter(_is_dict, schema.get("allOf", ()))
        choices = (*schema.get("anyOf", ()), *schema.get("oneOf", ()))
        if others := [self._branch(choice, value, depth + 1) for choice in filter(_is_dict, choices)]:
            parts.append(max(others, key=lambda other: _fit(value, other)))
        merged: dict[str, Any] = {}
        for part in [*(self._branch(part, value, depth + 1) for part in parts), schema]:
            own = {name: rule for name, rule in part.items() if name not in ("$ref", "allOf", "anyOf", "oneOf")}
            merged |= own | {"properties": merged.get("properties", {}) | own.get("properties", {})}
        return merged


def _is_dict(schema: object) -> bool:
    return isinstance(schema, dict)


def _types_of(schema: dict[str, Any]) -> set[str]:
    stated = schema.get("type", "object" if schema.get("properties") else ())
    return {stated} if isinstance(stated, str) else set(stated)


def _fit(value: Any, schema: dict[str, Any]) -> tuple[bool, int, bool]:
    types, properties = _types_of(schema), schema.get("properties", {})
    shared = (
        sum(
            1 if properties[key].get("const", inner) == inner else -9
            for key, inner in value.items()
            if _is_dict(properties.get(key))
        )
        if isinstance(value, dict)
        else 0
    )
    return any(isinstance(value, _TYPES[name]) for name in types & _TYPES.keys()), shared, types != {"null"}


def _inner(schema: dict[str, Any], step: str | int) -> dict[str, Any]:
    if isinstance(step, int):
        first = schema.get("prefixItems") or ()
        inner = first[step] if step < len(first) else schema.get("items")
    else:
        inner = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
    return inner if isinstance(inner, dict) else {}


def _target(root: dict[str, Any], reference: str) -> dict[str, Any]:
    found: Any = root
    for step in unquote(reference).split("/")[1:]:
        found = found[int(step)] if isinstance(found, list) else found[step.replace("~1", "/").replace("~0", "~")]
    return found if isinstance(found, dict) else {}


def _checked(definition: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import SchemaError

    try:
        written = json.dumps(definition, ensure_ascii=False, allow_nan=False)
        if len(written) > MAX_SCHEMA:
            raise UsageError(f"The schema has {len(written):,} characters: shorten it to {MAX_SCHEMA:,}.")
        definition = dict(json.loads(written))
        _validator_for(definition).check_schema(definition)
        if definition and not definition.keys() & _validator_for(definition).VALIDATORS.keys():
            example = '{"type": "object", "properties": {"height": {"type": "number"}}}'
            raise UsageError(f"Bad schema: it has no keyword of JSON Schema. Write it as {example}.")
        for path, reference in leaves(definition):
            if path[-1] in ("$ref", "$dynamicRef", "$recursiveRef") and isinstance(reference, str):
                _require_target(definition, reference)
        for value in json.loads('[{}, [], "", 0]'):  # a reference may lead in a circle
            list(_lenient(definition).iter_errors(value))
    except SchemaError as problem:
        raise UsageError(
            f"Bad schema at {pointer(tuple(problem.absolute_path)) or '/'}: {problem.message[:200]}."
        ) from None
    except RecursionError:
        raise UsageError("Bad schema: it is nested too deeply, or refers to itself without end.") from None
    except UsageError:
        raise
    except (TypeError, ValueError, AttributeError) as problem:
        raise UsageError(f"Bad schema: it is not plain JSON ({problem}).") from None
    return definition


def _require_target(definition: dict[str, Any], reference: str) -> None:
    with suppress(LookupError, TypeError, ValueError):
        if reference == "#" or reference.startswith("#/"):
            _target(definition, reference)
            return
    raise UsageError(f"Bad schema: {reference[:80]!r} names no part of it, and nothing is fetched from elsewhere.")


def _validator_for(definition: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(definition, default=Draft202012Validator)


def _lenient(definition: dict[str, Any]) -> Any:
    """A validator for which null fits every rule."""
    from jsonschema import validators
    from referencing import Registry

    def unless_null(check: Callable[..., Any]) -> Callable[..., Any]:
        return lambda validator, rule, value, schema: () if value is None else check(validator, rule, value, schema)

    strict = _validator_for(definition)
    checks = {name: unless_null(check) for name, check in strict.VALIDATORS.items()}
    lenient = validators.extend(strict, checks)  # type: ignore[no-untyped-call]
    own = {
        name: rule for name, rule in definition.items() if name != "$schema"
    }  # which would bring back the strict one
    return lenient(own, registry=Registry(), format_checker=strict.FORMAT_CHECKER)


def _instance(kind: Any, data: Any) -> Any:
    """Validated by its class where it is whole. Around a null it is put together field by field."""
    from pydantic import BaseModel, TypeAdapter

    if data is None:
        return None
    with suppress(ValueError, TypeError, AttributeError):
        return TypeAdapter(kind).validate_python(data)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(data, dict) and isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = kind.model_fields.items()
        return kind.model_construct(**{name: _instance(f.annotation, data.get(f.alias or name)) for name, f in fields})
    if isinstance(data, dict) and isinstance(kind, type) and dataclasses.is_dataclass(kind):
        made, hints = object.__new__(kind), typing.get_type_hints(kind)
        for field in dataclasses.fields(kind):
            object.__setattr__(made, field.name, _instance(hints[field.name], data.get(field.name)))
        return made
    if arguments and isinstance(origin, type) and issubclass(origin, Mapping) and isinstance(data, dict):
        return {key: _instance(arguments[-1], inner) for key, inner in data.items()}
    if arguments and isinstance(data, list) and hasattr(origin, "__iter__") and origin is not typing.Union:
        return [_instance(arguments[0], inner) for inner in data]
    return _instance(next(one for one in arguments if one is not type(None)), data) if arguments else data
