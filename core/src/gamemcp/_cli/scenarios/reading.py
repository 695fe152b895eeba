"""Reads scenario files."""

import os
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from gamemcp._base.errors import ToolError, config_error
from gamemcp._base.settings import SECRET_PREFIX
from gamemcp._base.toml import check_version, read_toml
from gamemcp._builtin.scenarios.steps import MAX_STEPS, SECRET, Step, check_ids
from gamemcp._builtin.scenarios.writing import VERSION
from gamemcp._registry.arguments import Arguments, ModelValidator


class Scenario(Arguments):
    name: str
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    teardown: list[Step] = Field([], max_length=MAX_STEPS)


def read_scenario(path: Path) -> Scenario:
    """Raises ToolError, naming the file and the step."""
    document = {"name": path.stem} | read_toml(path)
    # Version 2 only added to version 1.
    if (version := document.pop("version", VERSION)) != 1:
        check_version(path, version, VERSION)
    try:
        scenario: Scenario = ModelValidator(Scenario).validate(str(path), document)
    except ToolError as error:
        raise config_error(error.message.replace("Unknown argument", "Unknown key")) from None
    try:
        check_ids(steps := scenario.steps + scenario.teardown)
        for step in steps if version != 1 else ():
            step.arguments = _with_secrets(step.arguments)
    except ToolError as error:
        raise config_error(f"{path}: {error.message}") from None
    return scenario


def _with_secrets(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_secrets(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    if SECRET not in value:
        return {key: _with_secrets(item) for key, item in value.items()}
    # A scenario from elsewhere must not be able to read any other variable.
    secrets = {name: secret for name, secret in os.environ.items() if name.startswith(SECRET_PREFIX)}
    try:
        text = string.Template(value[SECRET]).substitute(secrets)
        return int(text) if value.get("as") == "integer" else text
    except KeyError as missing:
        raise config_error(
            f"Set the variable {missing.args[0]}, which holds a secret that is kept out of the file. "
            f"Its name must start with {SECRET_PREFIX}."
        ) from None
    except (TypeError, ValueError):
        raise config_error(f'Write a secret as {{ "{SECRET}" = "${SECRET_PREFIX}NAME" }}.') from None
