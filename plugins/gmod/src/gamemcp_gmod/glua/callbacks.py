"""Where the engine calls a hook or a method, going by its name."""

import re

from gamemcp_gmod.glua.facts import BOTH, CLIENT, SERVER, Realms

# Shared files define these without a guard, since the engine calls them in one realm only.
_CLIENT = re.compile(
    r"Draw|Paint|HUD|Render|CPanel|ToolMenu|SpawnMenu|CalcView|CreateMove|ViewModelPosition|MouseSensitivity|Scoreboard"
)
_SERVER = re.compile(
    r"Use|OnTakeDamage|SpawnFunction|PhysicsCollide|(Start|End)?Touch|KeyValue|AcceptInput|Equip|OnDrop"
    r"|EntityTakeDamage|Player(Spawn\w*|InitialSpawn|Death|Say|Loadout|Disconnected|Use)"
)
_SHARED = re.compile(
    r"Initialize|InitPostEntity|Think|Tick|SetupDataTables|OnRemove|PrimaryAttack|SecondaryAttack|Reload|Deploy"
    r"|Holster|LeftClick|RightClick|Move|SetupMove|StartCommand|OnEntityCreated|EntityRemoved|KeyPress"
)


def likely_realms(name: str) -> Realms:
    return CLIENT if _CLIENT.search(name) else SERVER if _SERVER.fullmatch(name) else BOTH


def is_called_in_both_realms(name: str) -> bool:
    return _SHARED.fullmatch(name) is not None
