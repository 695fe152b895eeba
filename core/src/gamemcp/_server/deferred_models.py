"""Shortens the import of the MCP SDK, which builds hundreds of validators where a server uses a dozen."""

import types
import typing
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter


@contextmanager
def built_on_first_use() -> Iterator[None]:
    """Turn on pydantic's `defer_build` for the models, and the adapters of unions, that are declared meanwhile."""
    usual = TypeAdapter.__init__

    def deferring(adapter: TypeAdapter[Any], type: Any, **options: Any) -> None:
        if typing.get_origin(type) in (typing.Union, types.UnionType):
            options.setdefault("config", ConfigDict(defer_build=True))
        usual(adapter, type, **options)

    BaseModel.model_config["defer_build"] = True
    TypeAdapter.__init__ = deferring  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        TypeAdapter.__init__ = usual  # type: ignore[method-assign]
        del BaseModel.model_config["defer_build"]
