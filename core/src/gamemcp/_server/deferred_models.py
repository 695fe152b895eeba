"""Shortens the import of the MCP SDK, which builds hundreds of validators where a server uses a dozen."""

import types
import typing
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter


@contextmanager
def built_on_first_use() -> Iterator[None]:
    """Turn on pydantic's `defer_build` for the models, and the adapters of unions, that are declared meanwhile."""
    make_adapter, rebuild = TypeAdapter.__init__, vars(BaseModel)["model_rebuild"]

    def make_deferred_adapter(adapter: TypeAdapter[Any], type: Any, **options: Any) -> None:
        if typing.get_origin(type) in (typing.Union, types.UnionType):
            options.setdefault("config", ConfigDict(defer_build=True))
        make_adapter(adapter, type, **options)

    def rebuild_if_needed(model: type[BaseModel], /, **options: Any) -> Any:
        """With no options, it is the SDK resolving forward references early. First use does that too."""
        return rebuild.__func__(model, **options) if options else None

    with ExitStack() as undo:
        for owner, name, replacement in [
            (BaseModel, "model_config", ConfigDict(defer_build=True)),
            (BaseModel, "model_rebuild", classmethod(rebuild_if_needed)),
            (TypeAdapter, "__init__", make_deferred_adapter),
        ]:
            undo.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, replacement)
        yield
