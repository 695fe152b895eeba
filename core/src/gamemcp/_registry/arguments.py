"""Checks a call's arguments against a pydantic model or a JSON schema, and words what is wrong."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from gamemcp._base.errors import NextAction, ToolError, did_you_mean
from gamemcp._registry.loose import as_declared, children, form_of
from gamemcp._registry.schema import Schema, portable_schema

_MAX_PROBLEMS = 5
_WRONG_FORM = ("tuple_type", "list_type", "too_short", "too_long", "model_type", "model_attributes_type")
Location = Sequence[str | int]


class Arguments(BaseModel):
    """Base for a tool's argument model: unknown fields, NaN and infinity are refused, and it is built on first use."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True, protected_namespaces=())


@dataclass(frozen=True)
class _Problem:
    location: Location
    message: str
    unknown: bool = False


class _InvalidError(Exception):
    def __init__(self, problems: list[_Problem]) -> None:
        self.problems = problems


class Validator(ABC):
    @property
    @abstractmethod
    def schema(self) -> Schema:
        """The portable schema that clients are shown."""

    @abstractmethod
    def _check(self, arguments: dict[str, Any]) -> Any: ...

    def validate(self, tool_name: str, arguments: dict[str, Any]) -> Any:
        """The arguments in the form that the handler takes. Raises ToolError, naming each bad one."""
        try:
            return self._check(arguments)
        except _InvalidError as first:
            # Some clients send null for what they leave out, and models spell a value in many ways.
            refused = {problem.location[0] for problem in first.problems if problem.location and not problem.unknown}
            given = {name: value for name, value in arguments.items() if value is not None or name not in refused}
            try:
                return self._check(as_declared(given, self.schema))
            except _InvalidError as second:
                raise self._refusal(tool_name, second.problems) from None

    def _refusal(self, tool_name: str, problems: list[_Problem]) -> ToolError:
        # A misspelt name also makes the right one go missing, so it explains the most.
        problems = sorted(problems, key=lambda problem: not problem.unknown)
        sentences = [self._sentence(problem) for problem in problems[:_MAX_PROBLEMS]]
        if len(problems) > _MAX_PROBLEMS:
            sentences.append(f"And {len(problems) - _MAX_PROBLEMS} more.")
        first = problems[0]
        details: dict[str, Any] = {"path": _path(first.location)}
        if first.unknown:
            details["allowed"] = _names_at(self.schema, first.location[:-1])
        code = "unknown_argument" if first.unknown else "invalid_argument"
        describe = NextAction("games_tool_detail", "See its arguments.", {"tool": tool_name})
        return ToolError(
            code, f"{tool_name}: {' '.join(sentences)}", next_actions=[describe], executed=False, details=details
        )

    def _sentence(self, problem: _Problem) -> str:
        if not problem.unknown:
            return f"{_path(problem.location) or 'arguments'}: {problem.message.rstrip('.')}."
        known = _names_at(self.schema, problem.location[:-1])
        hint = did_you_mean(str(problem.location[-1]), known) or f" Known: {', '.join(known) or 'none'}."
        return f"Unknown argument '{_path(problem.location)}'.{hint}"


class ModelValidator(Validator):
    def __init__(self, model: type[BaseModel]) -> None:
        self._model = model

    @cached_property
    def schema(self) -> Schema:
        return portable_schema(self._model.model_json_schema())

    def _check(self, arguments: dict[str, Any]) -> BaseModel:
        try:
            validated = self._model.model_validate(arguments, extra=self._model.model_config.get("extra", "forbid"))
        except ValidationError as error:
            found = error.errors(include_url=False, include_input=False)
            # A list whose item was refused is then also called too short.
            parents = {item["loc"][:-1] for item in found}
            real = [item for item in found if not (item["type"] == "too_short" and item["loc"] in parents)]
            raise _InvalidError(list(dict.fromkeys(map(self._problem, real)))) from None
        for name, value in arguments.items():
            # pydantic would read true as 1.
            if isinstance(value, bool) and self.schema["properties"].get(name, {}).get("type") in ("number", "integer"):
                raise _InvalidError([_Problem([name], "Input should be a number, not true or false")])
        return validated

    def _problem(self, item: ErrorDetails) -> _Problem:
        location, kind = item["loc"], item["type"]
        if kind == "missing" and isinstance(location[-1], int):
            location, kind = location[:-1], "too_short"
        if kind not in _WRONG_FORM or not location:
            return _Problem(location, item["msg"].removeprefix("Value error, "), kind == "extra_forbidden")
        # pydantic's name for the member of a union, such as tuple[float, float], means nothing to the caller.
        location = tuple(step for step in location if isinstance(step, int) or "[" not in step)
        schemas = _schemas_at(self.schema, location)
        return _Problem(
            location, f"Write it as {form_of({'anyOf': schemas})}. {schemas[0].get('description', '')}".strip()
        )


class SchemaValidator(Validator):
    """For a schema that a live game sent. It may be sloppy, so a schema that is not valid only checks names."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._original = schema

    @cached_property
    def schema(self) -> Schema:
        return portable_schema(self._original)

    @cached_property
    def _checker(self) -> Any:
        import jsonschema
        import referencing

        kind = jsonschema.validators.validator_for(self._original, default=jsonschema.Draft202012Validator)
        try:
            kind.check_schema(dict(self._original))
        except jsonschema.SchemaError:
            return kind({"required": [name for name in self.schema.get("required", []) if isinstance(name, str)]})
        # An empty registry keeps a `$ref` from being fetched over the network.
        return kind(self._original, registry=referencing.Registry())

    def _check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        problems = []
        open_ended = self._original.get("additionalProperties") or "patternProperties" in self._original
        if "properties" in self._original and not open_ended:
            problems += [_Problem([name], "", True) for name in arguments if name not in self.schema["properties"]]
        try:
            json.dumps(arguments, allow_nan=False)
        except ValueError:
            problems.append(_Problem([], "NaN and infinity are not valid numbers"))
        if problems := problems or self._schema_problems(arguments):
            raise _InvalidError(problems)
        return arguments

    def _schema_problems(self, arguments: dict[str, Any]) -> list[_Problem]:
        from referencing.exceptions import Unresolvable

        try:
            return [_Problem(list(e.absolute_path), _without_value(e)) for e in self._checker.iter_errors(arguments)]
        except Unresolvable:
            return []


def _without_value(error: Any) -> str:
    """A jsonschema message, less the offending value: it may be huge or secret."""
    return str(error.message).replace(repr(error.instance), "the value", 1)[:500]


def _schemas_at(schema: Schema, location: Location) -> list[Schema]:
    schemas = [schema]
    for step in location:
        # pydantic adds a step for the member of a union, which the schema does not have.
        schemas = children(schemas, step) or schemas
    return schemas


def _names_at(schema: Schema, location: Location) -> list[str]:
    return list(dict.fromkeys(name for found in _schemas_at(schema, location) for name in found.get("properties", {})))


def _path(location: Location) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location).lstrip(".")
