"""The game's life: maps, frames, commands and the net channel. Its public methods are what tests can order."""

import itertools
import json
import re
import shutil

from tests.gmod.engine.console import BLOCKED, Console
from tests.gmod.engine.files import Files
from tests.gmod.engine.realm import Realm

MANGLES = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "noise": lambda content: bytes(reversed(content)),
    "foreign": lambda content: content.replace(b"__", b"_x", 1),
    "huge": lambda content: content.rjust(64 * 1024 * 1024 + 1),
    "shapeless": lambda content: b"[1, 2]",
}
FRAMES_TO_LOAD = 3
RELIABLE_BYTES = 256_000
SENT_UNASKED = re.compile(
    r"(autorun|autorun/client|vgui|weapons/gmod_tool/stools)/[^/]+|effects/.*|[^/]+/gamemode/cl_init.lua"
)


class Game:
    def __init__(self, game_dir, arguments):
        self.console_state = Console(game_dir, "-condebug" in arguments)
        self.files = Files(game_dir, game_dir / "data")
        self.dedicated = "-dedicated" in arguments
        self.running = True
        self.map = self.gamemode = self.server = None
        self.clients, self.messages, self.client_files, self.message_names = [], [], set(), {}
        self.client_errors = []
        self.menu_open = self.minimised = self.paused = False
        self.workshop_mounted = "-slowworkshop" not in arguments
        self._pause_stops_server = False
        self._loading = 0
        self.console_state.say(b"Command line: " + " ".join(arguments).encode() + b"\n")
        for name, value in itertools.pairwise(arguments):
            if name.startswith("+") and name != "+map":
                self.console_state.early[name[1:]] = value
            if name.startswith("+"):
                self.console_state.buffer += f"{name[1:]} {value}\n"

    @property
    def maxplayers(self):
        return int(self.console_state.convars["maxplayers"].value)

    @property
    def singleplayer(self):
        return self.maxplayers == 1 and not self.dedicated

    def pool_message(self, name):
        self.message_names.setdefault(name, len(self.message_names) + 1)

    def is_sent(self, path):
        return path in self.client_files or SENT_UNASKED.fullmatch(path) is not None

    def user_info(self, index, name):
        convar = next((client.own_convars.get(name) for client in self.clients if client.player == index), None)
        return convar and convar.value

    def send(self, sender, receiver, data):
        self.messages.append((sender, receiver, data))
        if sum(len(each) for *route, each in self.messages if route == [sender, receiver]) > RELIABLE_BYTES:
            self.leave(sender or receiver)

    def command_from_lua(self, text):
        if text.split()[:1] and text.split()[0].lower() in BLOCKED:
            self.console_state.say(f"Command is blocked! ({text.split()[0]})\n".encode())
        else:
            self.console_state.buffer += text

    def frame(self):
        for command in self.console_state.take_commands():
            self._run(*command)
        if self.server is None:
            return
        if self._loading:
            self._loading -= 1
            if not self._loading:
                self._finish_loading()
            return
        paused = self.paused
        if not (paused and self._pause_stops_server):
            self._deliver_messages()
            hibernating = self.dedicated and not self.clients and not self.console_state.is_on("sv_hibernate_think")
            self.server("server_frame", hibernating, paused)
        for client in self.clients:
            command = client("client_frame", self.server("snapshot", client.player), paused)
            self.server("receive_command", client.player, command)

    def shut_down(self):
        self._unload()
        self.console_state.save()

    def _run(self, name, *values):
        console = self.console_state
        if name in ("map", "changelevel") and values:
            self._load(values[0], restart=name == "map")
        elif name == "unpause":
            self.paused = False
        elif name == "echo":
            console.say(" ".join(values).encode(errors="replace") + b"\n")
        elif name in console.convars and values:
            console.assign(name, values[0])
        elif not any(realm("run_command", name, *values) for realm in [*self.clients[:1], self.server] if realm):
            console.say(f'Unknown command "{name}"\n'.encode(errors="replace"))

    def _unload(self):
        for realm in [*self.clients, self.server]:
            if realm:
                realm("event", "ShutDown")
        self.server, self.clients = None, []
        self.client_errors.clear()
        self.messages.clear()

    def _load(self, level, *, restart):
        if self.files.locate(f"maps/{level}.bsp", "GAME") is None:
            self.console_state.say(f"map load failed: {level} not found or invalid\n".encode(errors="replace"))
            return
        self.console_state.say(b"---- Host_NewGame ----\n" if restart else b"---- Host_Changelevel ----\n")
        self._unload()
        self.map = level
        if restart:
            self.gamemode = self.console_state.convars["gamemode"].value
        self.server = Realm(self, self.files)
        self.server("autorun")
        self._loading = FRAMES_TO_LOAD

    def _finish_loading(self):
        self.server("init_post_entity")
        if not self.dedicated:
            self._connect("Gordon", self.files, True)

    def _connect(self, name, files, is_host):
        client = Realm(self, files, self.server("add_human", name, is_host), guest=not is_host)
        self.clients.append(client)
        client("autorun")
        return client.player

    def _deliver_messages(self):
        messages = self.messages[:]
        self.messages.clear()
        while self.client_errors:
            self.server("client_error", *self.client_errors.pop(0))
        for sender, receiver, data in messages:
            for realm in [self.server, *self.clients]:
                if realm.player == receiver:
                    realm("receive", data, sender)

    # Orders from tests.

    def stop(self):
        self.running = False

    def is_loaded(self):
        return self.server is not None and not self._loading

    def console(self, line):
        """As typed by the user, for whom nothing is blocked."""
        self.console_state.buffer += f"{line}\n"
        self.frame()
        self.frame()

    def lua(self, realm, code):
        """`realm` is server, client (the first to join) or remote (the last)."""
        target = self.server if realm == "server" else self.clients[0 if realm == "client" else -1]
        return json.loads(target("evaluate", code))

    def join(self, name):
        """A player connects from another machine, which has only the Lua that it downloads now."""
        machine = self.files.game_dir.parent / "guests" / name
        (machine / "data").mkdir(parents=True, exist_ok=True)
        for root in reversed(self.files.roots["LUA"]):
            for source in root.rglob("*.lua"):
                if self.is_sent(path := source.relative_to(root).as_posix()):
                    (machine / root.name / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, machine / root.name / path)
        index = self._connect(name, Files(machine, machine / "data"), False)
        self.frame()
        return index

    def leave(self, index):
        self.clients = [client for client in self.clients if client.player != index]
        self.server("evaluate", f"Entity({index}):Kick()")

    def type_as(self, index, name, value):
        """A guest sets a variable in their own console."""
        next(client for client in self.clients if client.player == index).own_convars[name].assign(value)

    def set(self, name, value):
        setattr(self, name, value)

    def pause(self, stops_server):
        """Opens the menu. Reports differ on whether the server's Lua then stops too, so tests try both.

        The worst case is assumed: `sv_pause_sp` counts only now, as the menu opens.
        """
        self.paused = self.singleplayer and self.console_state.is_on("sv_pause_sp")
        self.menu_open, self._pause_stops_server = True, stops_server

    def lock(self, parts):
        self.files.locked = parts

    def mangle(self, how):
        """Spoil the next answer, or with None do not."""
        self.files.mangle = [MANGLES[how]] if how else []
