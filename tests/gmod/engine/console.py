"""Console variables, the command buffer and console.log."""

import json
import re
from dataclasses import dataclass

PROTECTED, ARCHIVE, REPLICATED, CHEAT = 32, 128, 8192, 16384
BLOCKED = {"quit", "exit", "exec", "sv_cheats", "bind", "alias", "lua_run", "rcon_password"}


@dataclass
class ConVar:
    value: str
    flags: int = 0
    help: str = ""
    minimum: float | None = None
    maximum: float | None = None

    def __post_init__(self):
        self.default = self.value

    def assign(self, value):
        if self.minimum is not None and re.fullmatch(r"-?[\d.]+", value):
            clamped = min(max(float(value), self.minimum), self.maximum)
            value = value if clamped == float(value) else f"{clamped:f}"
        self.value = value


class Console:
    def __init__(self, game_dir, logging):
        self._archive = game_dir / "cfg" / "server.vdf"
        self._log = (game_dir / "console.log").open("ab", buffering=0) if logging else None
        self.buffer = ""
        # Values for variables that Lua has yet to create.
        self.early = json.loads(self._archive.read_text()) if self._archive.exists() else {}
        self.convars = {
            "hostname": ConVar("Garry's Mod"),
            "gamemode": ConVar("sandbox"),
            "maxplayers": ConVar("1"),
            "sv_lan": ConVar("0"),
            "sv_cheats": ConVar("0", REPLICATED),
            "sv_password": ConVar("swordfish", PROTECTED),
            "sv_gravity": ConVar("600", REPLICATED, "World gravity."),
            "host_timescale": ConVar("1.0", REPLICATED | CHEAT),
            "phys_timescale": ConVar("1"),
            "net_fakelag": ConVar("0", CHEAT),
            "sv_hibernate_think": ConVar("0"),
            "sv_pause_sp": ConVar("1"),
            "fov_desired": ConVar("75", ARCHIVE, "Field of view.", 75, 100),
        }

    def say(self, data):
        if self._log:
            self._log.write(data)

    def is_on(self, name):
        return self.convars[name].value not in ("0", "")

    def create(self, name, *definition):
        if name not in self.convars:
            self.convars[name] = ConVar(*definition)
            self.convars[name].assign(self.early.get(name, definition[0]))

    def take_commands(self):
        """The whole lines in the buffer, split at semicolons outside quotes. Text with no newline stays behind."""
        lines, _, self.buffer = self.buffer.rpartition("\n")
        statements = re.findall(r'(?:"[^"\n]*"?|[^;\n"])+', lines)
        commands = [[word.strip('"') for word in re.findall(r'"[^"]*"|\S+', statement)] for statement in statements]
        return [words for words in commands if words]

    def assign(self, name, value):
        convar = self.convars[name]
        if convar.flags & CHEAT and not self.is_on("sv_cheats"):
            self.say(f"Can't use cheat cvar {name} unless the server has sv_cheats set to 1.\n".encode())
        else:
            convar.assign(value)

    def save(self):
        self._archive.parent.mkdir(exist_ok=True)
        archived = {name: convar.value for name, convar in self.convars.items() if convar.flags & ARCHIVE}
        self._archive.write_text(json.dumps(archived))
