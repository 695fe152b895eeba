"""The public surface: API, command line, settings and tools. `python -m tests.together.surface` records it.

Each item has `offers`, which a later release may only add to, and `demands`, which it may only drop or loosen.
"""

import dataclasses
import importlib
import inspect
import json
import tempfile
from pathlib import Path

import anyio
import click
from pydantic import BaseModel

from gamemcp._base.settings import CoreSettings
from gamemcp._cli import gamemcp as command_line
from gamemcp._cli.shared import ask_installed_plugins
from gamemcp._plugins.hooks import Hooks
from gamemcp._registry.tools import ToolOptions
from tests.together.catalogue import PLUGINS, open_offline

RELEASED = Path(__file__).with_name("released")
MODULES = [
    "gamemcp",
    "gamemcp.files",
    "gamemcp.processes",
    "gamemcp.sockets",
    "gamemcp.steam",
    "gamemcp.testing",
    "gamemcp_gabp",
]
MADE_BY_THE_CORE = ["gamemcp.Context", "gamemcp.Host", "gamemcp.Job", "gamemcp.Runtime"]
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def item(offers=(), demands=None):
    return {"offers": sorted(set(offers)), "demands": demands or {}}


def breaks(released, current):
    """What a program written against `released` could trip over."""
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone"
            continue
        yield from (f"{name} no longer offers {offer}" for offer in set(old["offers"]) - set(new["offers"]))
        for demand, value in new["demands"].items():
            place, _, rule = demand.rpartition(" ")
            # What a new optional part demands binds no old caller.
            if place and not any(offer.startswith(f"{place}:") for offer in old["offers"]):
                continue
            before = old["demands"].get(demand)
            if before is None or (value < before if rule in _UPPER_BOUNDS else value > before):
                yield f"{name} now demands {demand} {value}"


async def current(folder):
    async with open_offline(folder) as runtime:
        tools = {entry.name: _tool(entry.tool) for entry in runtime.server.tools}
        models = {"core": CoreSettings} | {name: type(runtime.host(name).settings) for name in PLUGINS}
        commands = {f"settings of {name}": item(model.model_fields) for name, model in models.items()}
        commands["capabilities"] = item(runtime.capabilities())
    return {"api": dict(_api()), "cli": commands | await anyio.to_thread.run_sync(_command_line), "tools": tools}


def _command_line():
    flags = item(option.flag for _, option in ask_installed_plugins("gamemcp_options"))
    return {"flags of plugins": flags, **dict(_commands("gamemcp", command_line))}


def _api():
    yield "tool options", item(ToolOptions.__annotations__)
    # A hook takes whichever of its parameters it wants, so it demands none.
    yield from ((path, item(hook["offers"])) for path, hook in _members("hooks", Hooks))
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from _members(path, value)
            else:
                yield path, _signature(value) if inspect.isfunction(value) else item()


def _members(path, owner):
    fields = [field.name for field in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    yield path, item(fields, dict.fromkeys(sorted(getattr(owner, "__abstractmethods__", ())), 1))
    if not issubclass(owner, BaseModel):
        for name, member in vars(owner).items():
            if (name == "__init__" and path not in MADE_BY_THE_CORE) or not name.startswith("_"):
                member = getattr(member, "__func__", member)
                yield f"{path}.{name}", _signature(member) if inspect.isfunction(member) else item()


def _signature(function):
    offers, demands = ["async" if inspect.iscoroutinefunction(function) else "plain"], {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.KEYWORD_ONLY:
            offers.append(f"{position}:{parameter.name}")
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            offers.append(parameter.name)
        if parameter.default is parameter.empty and not parameter.kind.name.startswith("VAR_"):
            demands[parameter.name] = 1
    return item(offers, demands)


def _commands(path, command):
    flags = [flag for parameter in command.params for flag in parameter.opts]
    flags += [f"{p.name}={choice}" for p in command.params for choice in getattr(p.type, "choices", ())]
    yield path, item(flags, {parameter.name: 1 for parameter in command.params if parameter.required})
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _commands(f"{path} {name}", command.get_command(context, name))


def _tool(tool):
    offers = ["read-only"] if tool.read_only else []
    demands = {f"capability:{name}": 1 for name in tool.requires}
    _walk(tool.input_schema, "$", offers, demands)
    return item(offers, demands)


def _walk(schema, path, offers, demands):
    offers.append(f"{path}:{schema.get('type', 'any')}")
    offers += [f"{path}={value}" for value in schema.get("enum", ())]
    if "default" in schema:
        offers.append(f"{path} defaults to {json.dumps(schema['default'])}")
    demands |= {f"{path} {rule}": schema[rule] for rule in (*_UPPER_BOUNDS, *_LOWER_BOUNDS) if rule in schema}
    demands |= {f"{path} has:{name}": 1 for name in schema.get("required", ())}
    for name, child in schema.get("properties", {}).items():
        _walk(child, f"{path}.{name}", offers, demands)
    if "items" in schema:
        _walk(schema["items"], f"{path}[]", offers, demands)
    for position, variant in enumerate(schema.get("anyOf", ())):
        _walk(variant, f"{path}|{position}", offers, demands)


def released(part):
    lines = (RELEASED / f"{part}.jsonl").read_text(encoding="utf-8").splitlines()
    return dict(map(json.loads, lines))


if __name__ == "__main__":
    RELEASED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for part, items in anyio.run(current, Path(scratch)).items():
            text = "".join(json.dumps(pair, separators=(",", ":")) + "\n" for pair in sorted(items.items()))
            (RELEASED / f"{part}.jsonl").write_text(text, encoding="utf-8", newline="\n")
