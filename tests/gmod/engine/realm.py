"""One Lua state, and what the engine lends it."""

import base64
import functools
import io
import json
import time
import zlib
from pathlib import Path

from lupa.luajit21 import LuaRuntime

from tests.gmod.engine.console import BLOCKED, ConVar
from tests.lua_runtimes import keep_python_objects

API_FILE = Path(__file__).resolve().parents[4] / "shared" / "data" / "gmod-api.json"
SOURCES = (
    "values",
    "libraries",
    "runtime",
    "net",
    "entities",
    "scripted",
    "players",
    "world",
    "client",
    "panels",
    "strict",
)
SCENES = {"player": (90, 150, 230), "camera": (60, 170, 80)}
STARTED = time.perf_counter()


@functools.cache
def api():
    """None without the list. `standin.make_game` has then said so, or in CI failed."""
    return json.loads(API_FILE.read_bytes()) if API_FILE.exists() else None


def signature(owner, name):
    """The realms and argument types of a function, or with an owner a method. None if the game lacks it."""
    entry = None if owner else api()["functions"].get(name)
    while owner and not entry:
        entry, owner = api()["methods"].get(owner, {}).get(name), api()["bases"].get(owner)
    return entry and (entry["realm"], "" if entry.get("overloaded") else " ".join(entry["args"]))


def paint(scene, hud, width, height, quality):
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (width, height), SCENES.get(scene, "black"))
    if hud:
        ImageDraw.Draw(picture).rectangle((0, height * 3 // 4, width // 4, height), "red")
    picture.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


def _to_lua(value):
    if isinstance(value, tuple):
        return tuple(map(_to_lua, value))
    return value.encode(errors="surrogateescape") if isinstance(value, str) else value


def _from_lua(value):
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def _with_text(function):
    return lambda *arguments: _to_lua(function(*map(_from_lua, arguments)))


class Realm:
    """`player` is the entity index of a client's own player, and None for the server.

    `own_convars` are a guest's, which are not in the game's console.
    """

    def __init__(self, game, files, player=None, *, guest=False):
        self.player = player
        self._lua = LuaRuntime(encoding=None, register_eval=False, register_builtins=False, unpack_returned_tuples=True)
        keep_python_objects(self._lua)
        console = game.console_state
        own = self.own_convars = {}

        def create_own(name, value, flags):
            if guest:
                own.setdefault(name, ConVar(value, flags))
            else:
                console.create(name, value, flags)

        lent = {
            "now": lambda: time.perf_counter() - STARTED,
            "fact": lambda name: getattr(game, name),
            "read": files.read,
            "describe": files.describe,
            "find": files.find,
            "delete": files.delete,
            "make_folder": files.make_folder,
            "source_name": files.source_name,
            "offer": game.client_files.add,
            "is_offered": game.is_sent,
            "pool": game.pool_message,
            "message_id": lambda name: game.message_names.get(name, 0),
            "message_name": lambda number: next((k for k, v in game.message_names.items() if v == number), None),
            "tell_server": lambda text: game.client_errors.append((text, player)),
            "user_info": game.user_info,
            "create_own_convar": create_own,
            "create_convar": console.create,
            "convar": lambda name, field: getattr(own.get(name) or console.convars.get(name), field, None),
            "is_blocked": lambda name: name.lower() in BLOCKED,
            "command": game.command_from_lua,
            "signature": api() and signature,
            "paint": paint,
        }
        binary = {
            "say": console.say,
            "write": lambda path, content: files.write(_from_lua(path), content),
            "send": lambda receiver, data: game.send(player, receiver, data),
            "crc": lambda data: str(zlib.crc32(data)).encode(),
            "from_base64": base64.b64decode,
            "base64": lambda data, inline: base64.b64encode(data) if inline else base64.encodebytes(data).rstrip(),
        }
        functions = {name: _with_text(function) for name, function in lent.items() if function} | binary
        host = self._lua.table_from({name.encode(): function for name, function in functions.items()})
        self._engine = self._lua.table_from({b"host": host, b"player": player})
        compile_lua = self._lua.eval(b"function(source, name) return assert(loadstring(source, name)) end")
        sources = {name: Path(__file__).with_name("lua").joinpath(f"{name}.lua").read_bytes() for name in SOURCES}
        for chunk in [compile_lua(source, f"=engine/{name}".encode()) for name, source in sources.items()]:
            chunk(self._engine)

    def __call__(self, name, *arguments):
        """Call one of the engine's own Lua functions."""
        return self._engine[name.encode()](*_to_lua(arguments))
