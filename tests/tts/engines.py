"""The Lua under the stand-in game: stock 5.2, or real MoonSharp if GAMEMCP_TEST_MOONSHARP names its DLL.

Values cross as plain Python. A Lua function is opaque, and an instance of `Handle` is userdata.
"""

import atexit
import json
import os
import shutil
import tempfile
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lupa import lua52

from tests.lua_runtimes import keep_python_objects
from tests.sbox.csharp.toolchain import Dotnet

HERE = Path(__file__).parent
MOONSHARP = os.environ.get("GAMEMCP_TEST_MOONSHARP")


@dataclass
class Xyz:
    x: float
    y: float
    z: float


class Handle:
    """Its names that do not start with an underscore are the game's Lua API."""

    _destroyed = False
    _settable = ()


def read_member(handle, name):
    if getattr(handle, "_destroyed", False) and name != "isDestroyed":
        raise RuntimeError("Object reference not set to an instance of an object")
    if not isinstance(handle, Handle) or name.startswith("_") or not hasattr(handle, name):
        raise RuntimeError(f"cannot access field {name} of userdata")
    return getattr(handle, name)


def write_member(handle, name, value):
    if name not in handle._settable:
        raise RuntimeError(f"the stand-in cannot set {name}")
    setattr(handle, name, value)


def _list_or_dict(fields):
    return list(fields.values()) if list(fields) == list(range(1, len(fields) + 1)) else fields


class StockLua:
    """`run` and `call` give how it ended (done, syntax or raised), and the first value or the error."""

    def __init__(self):
        self._lua = lua52.LuaRuntime(attribute_handlers=(self._read, write_member), register_eval=False)
        keep_python_objects(self._lua)
        self._sandbox = self._lua.execute((HERE / "sandbox.lua").read_text(encoding="utf-8"))

    def new_script(self, game_globals):
        return self._sandbox.environment(self._to_lua(game_globals), str.lower)

    def run(self, script, code, name):
        ending, value = self._sandbox.run(code, name, script)
        return ending, self._from_lua(value)

    def call(self, function, *arguments):
        ending, value = self._sandbox.call(function, *map(self._to_lua, arguments))
        return ending, self._from_lua(value)

    def variable(self, script, name):
        return self._from_lua(self._sandbox.variable(script, name))

    def _to_lua(self, value):
        if isinstance(value, Xyz):
            return self._sandbox.vector(value.x, value.y, value.z)
        if isinstance(value, dict):
            return self._lua.table_from({key: self._to_lua(item) for key, item in value.items()})
        if isinstance(value, list):
            return self._lua.table_from([self._to_lua(item) for item in value])
        if callable(value) and lua52.lua_type(value) is None:
            return self._sandbox.native(self._converting(value))
        return value.encode(errors="replace").decode() if isinstance(value, str) else value

    def _from_lua(self, value):
        if lua52.lua_type(value) != "table":
            return float(value) if type(value) is int else value
        return _list_or_dict({key: self._from_lua(item) for key, item in value.items()})

    def _converting(self, function):
        return lambda *arguments: self._to_lua(function(*map(self._from_lua, arguments)))

    def _read(self, handle, name):
        # Not through _to_lua: lupa cannot call into Lua from an attribute handler.
        member = read_member(handle, name)
        return self._converting(member) if callable(member) else member


@dataclass
class _Function:
    number: int


class MoonSharp:
    """The same, in a .NET process that calls back for everything of the game's."""

    def __init__(self, process):
        self._process = process
        self._lock = threading.RLock()
        self._shared = {}

    def new_script(self, game_globals):
        return self._order("new", game_globals)[1]

    def run(self, script, code, name):
        return self._order("run", script, code, name)

    def call(self, function, *arguments):
        return self._order("call", function, *arguments)

    def variable(self, script, name):
        return self._order("variable", script, name)[1]

    def compiles(self, code):
        return self._order("compile", code)

    def _order(self, *message):
        serving = {"read": read_member, "write": write_member, "invoke": lambda work, *arguments: work(*arguments)}
        with self._lock:
            while True:
                self._process.stdin.write(json.dumps([*map(self._packed, message)]).encode() + b"\n")
                self._process.stdin.flush()
                kind, *values = map(self._unpacked, json.loads(self._process.stdout.readline()))
                if kind not in serving:
                    return kind, values[0]
                try:
                    message = ("done", serving[kind](*values))
                except Exception as error:
                    message = ("raised", str(error))

    def _packed(self, value):
        if isinstance(value, Handle) or callable(value):
            self._shared[id(value)] = value
            return {"handle" if isinstance(value, Handle) else "native": id(value)}
        if isinstance(value, dict | list | Xyz):
            items = enumerate(value, 1) if isinstance(value, list) else getattr(value, "__dict__", value).items()
            return {"table": [[key, self._packed(item)] for key, item in items]}
        if isinstance(value, _Function):
            return {"function": value.number}
        return value.encode(errors="replace").decode() if isinstance(value, str) else value

    def _unpacked(self, value):
        match value:
            case {"handle": number}:
                return self._shared[number]
            case {"function": number}:
                return _Function(number)
            case {"table": pairs}:
                return _list_or_dict({key: self._unpacked(item) for key, item in pairs})
        return float(value) if type(value) is int else value


@cache
def moonsharp():
    stack = ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    library, dotnet = shutil.copy(MOONSHARP, folder), Dotnet()
    assert dotnet.compile(folder / "host.dll", [HERE / "MoonSharpHost.cs"], references=[library], target="exe") == ""
    return MoonSharp(stack.enter_context(dotnet.run(folder / "host.dll")))


def new_engine():
    return moonsharp() if MOONSHARP else StockLua()
