"""Declaring tools."""

import inspect
import types
import typing
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypedDict, Unpack

from pydantic import BaseModel, create_model

from gamemcp._registry.arguments import Arguments, ModelValidator, SchemaValidator, Validator

DEFAULT_TIMEOUT = 60.0


class ToolOptions(TypedDict, total=False):
    """What `Tool` and `@tool` take besides a name, a description and a handler.

    Attributes:
        read_only: It changes nothing, so `--read-only` lets it run. Undeclared means that it may change things.
        destructive: It may destroy or overwrite something. Defaults to the opposite of `read_only`.
        idempotent: Repeating it has no further effect. Defaults to `read_only`.
        open_world: It reaches beyond this machine and its games.
        requires: Capabilities that every call needs, by their short names (`unsafe`).
        argument_requires: Capabilities needed only when an argument is given and is not null, false or empty.
        timeout: Seconds until the call is ended. 60 by default.
        asked_wait: Given the validated arguments as a dict, the seconds that the caller asked to wait, or None.
            A longer wait extends the deadline. If the caller gave it, it also delays the call's turning into a job.
        group: Selects it in `--tools GAME.GROUP`.
        tags: Free labels. Some, such as `diagnostic`, let a call through while the game needs attention.
        keywords: More words that search should find it by: what a user would say, where the description does not.
        aliases: Other names to answer to while they are unambiguous.
        keep_name: Serve it under exactly this name, without `<game>_`: for names that another server made known.
        details: More fields for its entry in `games_tool_names` and `games_tool_detail`.
        output_schema: Shown by `games_tool_detail`. It is never listed, since some clients reject it.
        routes: It only makes other calls through `ctx.call`, so `--read-only` judges each of those instead.
        available: Given its game, whether it can work yet. If not it is left out of the default listing, but can
            still be found and called. It must be cheap.
        normalize: Given the caller's arguments, gives them in the form that the schema declares. Where a model
            declares them, use its validators instead.
        verdict: JMESPath queries for the fields of its result that say how things went. A saved scenario expects them.
        recorded: False for a call that is no part of playing or building, which a saved scenario leaves out.
    """

    read_only: bool
    destructive: bool
    idempotent: bool
    open_world: bool
    requires: Iterable[str]
    argument_requires: Mapping[str, Iterable[str]]
    timeout: float
    asked_wait: Callable[[Mapping[str, Any]], float | None]
    group: str
    tags: Iterable[str]
    keywords: str
    aliases: Iterable[str]
    keep_name: bool
    details: Mapping[str, Any]
    output_schema: Mapping[str, Any] | None
    routes: bool
    available: Callable[[Any], bool]
    normalize: Callable[[dict[str, Any]], dict[str, Any]]
    verdict: Iterable[str]
    recorded: bool


class _WatchedArguments(UserDict[str, Any]):
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        super().__init__(arguments)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


class Tool:
    """Something that an assistant can call. Nothing is built until it is first listed or called.

    The handler may be async or, running in a thread, plain. It returns a JSON value, a string or a `Result`.

    Args:
        arguments: A pydantic model, or the JSON schema that a live game sent. The handler is then called as
            `handler(ctx, args)` with an instance of the model, or with a dict. Left out, the handler's signature
            declares the arguments: after an optional `ctx`, either one `args: SomeModel` or a typed parameter for
            each.
    """

    def __init__(
        self,
        name: str,
        description: str,
        handler: Callable[..., Any],
        *,
        arguments: type[BaseModel] | Mapping[str, Any] | None = None,
        **options: Unpack[ToolOptions],
    ) -> None:
        if unknown := options.keys() - ToolOptions.__annotations__.keys():
            raise TypeError(f"tool {name} has unknown options: {', '.join(sorted(unknown))}")
        if not all(isinstance(text, str) for text in (name, description, options.get("keywords", ""))):
            raise TypeError(f"the name, description and keywords of tool {name} must be strings")
        self.name = name
        self.description = description
        self.handler = handler
        self.read_only = options.get("read_only", False)
        self.destructive = options.get("destructive", not self.read_only)
        self.idempotent = options.get("idempotent", self.read_only)
        self.open_world = options.get("open_world", False)
        self.requires = _names(options.get("requires", ()))
        self.argument_requires = {key: _names(value) for key, value in options.get("argument_requires", {}).items()}
        self.timeout = options.get("timeout", DEFAULT_TIMEOUT)
        self.asked_wait = options.get("asked_wait")
        self.group = options.get("group")
        self.tags = _names(options.get("tags", ()))
        self.keywords = options.get("keywords", "")
        self.aliases = _names(options.get("aliases", ()))
        self.keep_name = options.get("keep_name", False)
        self.details = options.get("details", {})
        self.output_schema = options.get("output_schema")
        self.routes = options.get("routes", False)
        self.available = options.get("available")
        self.normalize = options.get("normalize")
        self.verdict = _names(options.get("verdict", ()))
        self.recorded = options.get("recorded", True)
        self._arguments = arguments

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @property
    def input_schema(self) -> dict[str, Any]:
        """The arguments as a JSON schema that every client accepts."""
        return self._validator.schema

    def check(self) -> None:
        """Raise TypeError if `argument_requires` names no argument, since the gate would then never close."""
        for name in self.argument_requires:
            if self._field_name(name) is None:
                raise TypeError(f"argument_requires of tool {self.name} names '{name}', which is not an argument")

    def validate(self, arguments: dict[str, Any], served_as: str) -> Any:
        """The arguments in the form that `invoke` takes. Raises ToolError, naming each bad one."""
        return self._validator.validate(served_as, self.normalize(dict(arguments)) if self.normalize else arguments)

    def is_given(self, argument: str, validated: Any) -> bool:
        """Whether the caller gave an argument, by any of its names, as something other than null, false or empty."""
        name = self._field_name(argument) or argument
        if isinstance(validated, BaseModel):
            validated = {field: getattr(validated, field) for field in validated.model_fields_set}
        value = validated.get(name)
        return value is not None and value is not False and value not in ("", [], {}, ())

    def wait_in(self, validated: Any) -> tuple[float | None, bool]:
        """What `asked_wait` gives, and whether that rests on an argument that the caller gave."""
        is_model = isinstance(validated, BaseModel)
        arguments = _WatchedArguments(vars(validated) if is_model else validated)
        wait = self.asked_wait(arguments) if self.asked_wait else None
        given = validated.model_fields_set if is_model else validated.keys()
        return wait, any(
            name in given and type(arguments.data[name]) not in (bool, type(None)) for name in arguments.read
        )

    def invoke(self, context: Any, validated: Any) -> Any:
        """Call the handler. Await what this gives if `is_async`."""
        if self._arguments is not None:
            return self.handler(context, validated)
        given = {"args": validated} if self._takes_model else vars(validated)
        return self.handler(ctx=context, **given) if "ctx" in self._parameters else self.handler(**given)

    def _field_name(self, argument: str) -> str | None:
        if isinstance(self._arguments, Mapping):
            return argument if argument in self._arguments.get("properties", {}) else None
        if self._arguments is None and argument in self._parameters:
            return argument
        fields = self._model.model_fields
        return next((name for name, field in fields.items() if argument in (name, field.alias)), None)

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.handler).parameters
        return {name: item for name, item in parameters.items() if item.kind is not item.VAR_KEYWORD}

    @cached_property
    def _takes_model(self) -> bool:
        if self._arguments is not None:
            return True
        annotation = self._annotations.get("args")
        return len(self._annotations) == 1 and isinstance(annotation, type) and issubclass(annotation, BaseModel)

    @cached_property
    def _annotations(self) -> dict[str, Any]:
        # The type of `ctx` is left unresolved: it often names a class imported only for type checking.
        written = {
            name: Any if parameter.annotation is parameter.empty else parameter.annotation
            for name, parameter in self._parameters.items()
            if name != "ctx"
        }
        namespace = getattr(inspect.unwrap(getattr(self.handler, "func", self.handler)), "__globals__", {})
        return typing.get_type_hints(types.SimpleNamespace(__annotations__=written), namespace, include_extras=True)

    @cached_property
    def _validator(self) -> Validator:
        if isinstance(self._arguments, Mapping):
            return SchemaValidator(self._arguments)
        return ModelValidator(self._model)

    @cached_property
    def _model(self) -> type[BaseModel]:
        if self._takes_model:
            return typing.cast(type[BaseModel], self._arguments or self._annotations["args"])
        fields: dict[str, Any] = {}
        for name, annotation in self._annotations.items():
            default = self._parameters[name].default
            fields[name] = (annotation, ... if default is inspect.Parameter.empty else default)
        return create_model(self.name, __base__=Arguments, **fields)

    @cached_property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.handler) or inspect.iscoroutinefunction(type(self.handler).__call__)


def tool(name: str | None = None, **options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]:
    """Turn a typed function into a `Tool`. Its docstring is the description, and its name the default name.

    Describe an argument with `Annotated[int, Field(description=...)]`. See `ToolOptions` for the options.
    """
    if callable(name):
        raise TypeError("write @tool(), with the brackets")

    def declare(function: Callable[..., Any]) -> Tool:
        paragraphs = (function.__doc__ or "").split("\n\n")
        description = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs).strip()
        return Tool(name or function.__name__, description, function, **options)

    return declare


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
