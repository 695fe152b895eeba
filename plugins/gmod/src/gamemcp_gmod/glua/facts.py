"""What reading one file finds. Realms are those in which a line would run if the file ran in both."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gamemcp_gmod.definitions import REALMS, Realm

Realms = frozenset[Realm]
Name = tuple[str, ...]

NOWHERE: Realms = frozenset()
SERVER: Realms = frozenset(["server"])
CLIENT: Realms = frozenset(["client"])
BOTH: Realms = frozenset(REALMS)


class Use(NamedTuple):
    """A global with its fields, such as `util.TraceLine`, or the name of a method.

    Attributes:
        certain: False inside a function that shared code may well call in one realm only.
    """

    name: Name
    line: int
    realms: Realms
    called: bool
    certain: bool


class Include(NamedTuple):
    """`for_value` says that the including file takes what this one returns."""

    path: str
    realms: Realms
    for_value: bool


@dataclass
class Facts:
    """Attributes:
    defined: Globals and their fields that the file assigns, with where.
    members: The last name of every field, key and accessor that it makes, with where.
    tested: Globals that it checks for, as in `if ULib then`, and so does not count on.
    tested_members: The same for fields of anything.
    offered: What it gives to AddCSLuaFile. Empty stands for the file itself.
    problem: The line and the cause, if the file could not be read to its end.
    """

    globals: list[Use] = field(default_factory=list)
    methods: list[Use] = field(default_factory=list)
    defined: dict[Name, Realms] = field(default_factory=dict)
    members: dict[str, Realms] = field(default_factory=dict)
    tested: set[Name] = field(default_factory=set)
    tested_members: set[str] = field(default_factory=set)
    includes: list[Include] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    problem: tuple[int, str] | None = None
