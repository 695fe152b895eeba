"""Settings: config.toml, then GAMEMCP_* variables, then --set."""

import contextlib
import json
import os
import re
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError, ValidationInfo

from gamemcp._base.errors import config_error, did_you_mean
from gamemcp._base.toml import check_version, read_toml

CONFIG_VERSION = 1
_PREFIX = "GAMEMCP_"
_NOT_SETTINGS = {"GAMEMCP_HOME", "GAMEMCP_RELEASE"}
SECRET_PREFIX = "GAMEMCP_SECRET_"
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}|%([\w()]+)%")


def _user_path(path: Path, info: ValidationInfo) -> Path:
    def expand(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3]
        if name.upper() in ("HOME", "USERPROFILE"):
            return str(Path.home())
        if name not in os.environ and match.start() == 0:
            raise ValueError(f"the variable {name} is not set. Set it, or write the path out")
        # Further on, as in C:\$Recycle.Bin, it is just a name.
        return os.environ.get(name, match[0])

    expanded = Path(os.path.expanduser(_VARIABLE.sub(expand, str(path))))  # noqa: PTH111 - that raises for "~old"
    folder: Path = (info.context or {}).get(info.field_name, Path())
    return (folder / expanded).absolute()


UserPath = Annotated[Path, AfterValidator(_user_path)]
"""A path setting, made absolute. `~`, `$NAME` and `%NAME%` are expanded. In config.toml it is relative to that file."""


class Settings(BaseModel):
    """Base for a plugin's settings. Keep it flat, and give every field a default and a description.

    Use `SecretStr` for keys and tokens: the core hides them everywhere.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, protected_namespaces=())


class CoreSettings(Settings):
    workspace: UserPath | None = Field(None, description="Where worlds, exports and notes go. Per user by default.")
    max_result_bytes: int = Field(32_000, ge=1024, description="A longer result comes back as a preview and a handle.")
    job_after_seconds: float = Field(45, gt=0, description="An MCP call that takes longer turns into a job.")
    steam_dir: UserPath | None = Field(None, description="Steam's own folder, where it is not found unaided.")
    http_token: SecretStr | None = Field(
        None, description="The bearer token of `serve --http`. One is made if it is not set."
    )


S = TypeVar("S", bound=Settings)


class SettingSources:
    """The raw values from every source, checked against a model when that model's plugin loads."""

    def __init__(self, config_file: Path, overrides: Mapping[str, Any], *, must_exist: bool) -> None:
        self._file = config_file
        self._document = read_toml(config_file) if must_exist or config_file.exists() else {}
        self._overrides = overrides
        self._variables = {name: value for name, value in os.environ.items() if name.startswith(_PREFIX) and value}
        self._known_keys: list[str] = []
        check_version(config_file, self._document.pop("version", CONFIG_VERSION), CONFIG_VERSION)

    def read(self, model: type[S], table: str | None = None) -> S:
        """Raises ToolError, naming the key and where it was set."""
        prefix = f"{table}." if table else ""
        keys = [prefix + name for name in model.model_fields]
        self._known_keys += keys
        given = {key: (value, str(self._file)) for key, value in self._from_file(table).items()}
        for key in keys:
            if (variable := _variable_for(key)) in self._variables:
                given[key] = (self._variables[variable], variable)
        for key, value in self._overrides.items():
            if key.rpartition(".")[0] == (table or ""):
                given[key] = (value, "--set")
        for key, (_, origin) in given.items():
            if key not in keys:
                hint = did_you_mean(key, keys) or f" Known: {', '.join(keys) or 'none'}."
                raise config_error(f"Unknown setting '{key}' in {origin}.{hint}")
        values = {key.removeprefix(prefix): value for key, (value, _) in given.items()}
        in_file = [key.removeprefix(prefix) for key, (_, origin) in given.items() if origin == str(self._file)]
        try:
            settings = _validate(model, values, dict.fromkeys(in_file, self._file.parent))
        except ValidationError as error:
            problem = error.errors()[0]
            key = prefix + str(problem["loc"][0] if problem["loc"] else "*")
            origin = given[key][1] if key in given else str(self._file)
            raise config_error(
                f"Setting '{key}' in {origin}: {problem['msg'].removeprefix('Value error, ')}."
            ) from None
        if any(isinstance(getattr(settings, name), SecretStr) for name in in_file):
            with contextlib.suppress(OSError):
                if (mode := stat.S_IMODE(self._file.stat().st_mode)) & 0o077:
                    self._file.chmod(mode & 0o700)
        return settings

    def check_rest(self, installed: Iterable[str]) -> list[str]:
        """Refuse a --set for no plugin. Return warnings about other strays: they may be for a plugin since removed."""
        plugins = list(installed)
        for key in self._overrides:
            if "." in key and key.rpartition(".")[0] not in plugins:
                raise config_error(f"Unknown setting '{key}' in --set.{did_you_mean(key, self._known_keys)}")
        warnings = [
            f"{self._file} has a table [{name}], but no such plugin is installed.{did_you_mean(name, plugins)}"
            for name, value in self._document.items()
            if isinstance(value, dict) and name not in plugins
        ]
        known = [_variable_for(key) for key in self._known_keys]
        unread = {name for name in plugins if not any(key.startswith(f"{name}.") for key in self._known_keys)}
        ignored = tuple(_variable_for(f"{name}.") for name in unread)
        return warnings + [
            f"The variable {name} is not a setting.{did_you_mean(name, known)}"
            for name in self._variables
            if name not in known and name not in _NOT_SETTINGS and not name.startswith((SECRET_PREFIX, *ignored))
        ]

    def _from_file(self, table: str | None) -> dict[str, Any]:
        if table is None:
            return {key: value for key, value in self._document.items() if not isinstance(value, dict)}
        return {f"{table}.{key}": value for key, value in self._document.get(table, {}).items()}


def _variable_for(key: str) -> str:
    return _PREFIX + key.upper().replace(".", "_").replace("-", "_")


def _validate(model: type[S], values: dict[str, Any], folders: dict[str, Path]) -> S:
    try:
        return model.model_validate(values, context=folders)
    except ValidationError as error:
        # Variables and --set are text, so they give lists and tables as JSON.
        for problem in error.errors():
            name = str(problem["loc"][0]) if problem["loc"] else ""
            if isinstance(values.get(name), str) and values[name].startswith(("[", "{")):
                try:
                    values[name] = json.loads(values[name])
                except ValueError:
                    raise error from None
        return model.model_validate(values, context=folders)
