"""The work of `gmod_check_names` and `gmod_lookup`. What exists is asked of the running game."""

import difflib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gamemcp import ToolError
from gamemcp_gmod.connection import Connection
from gamemcp_gmod.definitions import REALMS, Realm
from gamemcp_gmod.glua.facts import BOTH, NOWHERE, Facts, Name, Realms, Use
from gamemcp_gmod.glua.finding import find_project
from gamemcp_gmod.glua.project import CLASS_TABLES, Project

# These exist only while a file of their kind loads, or while GLuaTest runs a case.
_WHILE_LOADING = CLASS_TABLES | {"DEFINE_BASECLASS", "PANEL"}
_IN_TESTS = frozenset(["expect", "stub", "done", "fail"])
_MAX_MEMBERS = 300


@dataclass(frozen=True)
class _Inventory:
    globals: frozenset[str]
    tables: dict[str, frozenset[str]]
    methods: frozenset[str]
    panel_methods: frozenset[str]


async def check(game: Connection, path: str | None, addon: str | None, limit: int) -> dict[str, Any]:
    install = await game.find_install()
    project, name = await game.host.in_thread(find_project, install.game_dir, path, addon)
    names = [name] if name else list(project.paths)
    roots = {use.name[0] for each in names for use in project.sources[each].facts.globals if len(use.name) > 1}
    answers, notes = await _ask_both(game, "_names", {"tables": sorted(roots)})
    inventories = {realm: _inventory(answer) for realm, answer in answers.items()}
    found = await game.host.in_thread(_Checker(project, inventories).check, names, limit)
    return {"ok": True, **found, "realms_checked": list(inventories), **notes}


async def look_up(game: Connection, name: str) -> dict[str, Any]:
    answers, notes = await _ask_both(game, "_describe", {"name": name})
    result: dict[str, Any] = {"ok": True, "name": name}
    result["exists_in"] = [realm for realm, answer in answers.items() if answer.get("exists")]
    for realm, answer in answers.items():
        row = {key: value for key, value in answer.items() if key not in ("ok", "members", "siblings", "on_player")}
        if members := sorted(_words(answer.get("members"))):
            row |= {"member_count": len(members), "members": " ".join(members[:_MAX_MEMBERS])}
        if similar := _similar(str(answer.get("missing", "")), _words(answer.get("siblings")), 8):
            row["similar"] = similar
        result[realm] = row
    return result | notes


async def _ask_both(
    game: Connection, function_id: str, arguments: dict[str, Any]
) -> tuple[dict[Realm, dict[str, Any]], dict[str, str]]:
    answers: dict[Realm, dict[str, Any]] = {"server": await game.call("server", function_id, arguments)}
    guests = game.is_dedicated() and (await game.call("server", "_ping")).get("guests")
    try:
        player = str(guests[0]["userid"]) if guests else None
        answers["client"] = await game.call("client", function_id, arguments, player=player)
    except ToolError as error:
        return answers, {"note": f"The client realm was not asked. {error.message}"}
    return answers, {}


def _words(text: Any) -> frozenset[str]:
    return frozenset(text.split() if isinstance(text, str) else ())


def _inventory(answer: dict[str, Any]) -> _Inventory:
    tables = answer["tables"] if isinstance(answer.get("tables"), dict) else {}
    fields = {name: _words(keys) for name, keys in tables.items()}
    return _Inventory(
        _words(answer.get("globals")), fields, _words(answer.get("methods")), _words(answer.get("panel_methods"))
    )


def _similar(word: str, known: Iterable[str], count: int) -> list[str]:
    by_folded = {name.casefold(): name for name in sorted(known)}
    folded = word[:100].casefold()
    close = difflib.get_close_matches(folded, by_folded, n=count, cutoff=0.75)
    containing = sorted((name for name in by_folded if len(folded) > 3 and folded in name), key=len)
    return [by_folded[name] for name in dict.fromkeys([*close, *containing])][:count]


class _Checker:
    def __init__(self, project: Project, inventories: dict[Realm, _Inventory]) -> None:
        self._project = project
        self._inventories = inventories
        # What the addon itself makes counts as there, even if the game has not loaded that edit yet.
        self._defined: dict[Name, Realms] = defaultdict(frozenset)
        self._members: dict[str, Realms] = defaultdict(frozenset)
        for name, source in project.sources.items():
            runs_in = project.realms[name] or BOTH
            for defined, realms in source.facts.defined.items():
                self._defined[defined] |= realms & runs_in
            for member, realms in source.facts.members.items():
                self._members[member] |= realms & runs_in

    def check(self, names: list[str], limit: int) -> dict[str, Any]:
        problems: dict[tuple[str, str], dict[str, Any]] = {}
        doubts: dict[tuple[str, str], dict[str, Any]] = {}
        for name in names:
            facts = self._project.sources[name].facts
            if facts.problem:
                line, cause = facts.problem
                # A file that nothing is known to load may not be Lua at all, as Wiremod's extensions are not.
                (problems if self._project.realms[name] else doubts)[name, ""] = {
                    "file": self._project.paths[name],
                    "line": line,
                    "syntax": cause,
                }
                continue
            for use, is_method in [*((use, False) for use in facts.globals), *((use, True) for use in facts.methods)]:
                if verdict := self._judge(name, facts, use, is_method=is_method):
                    sure, row = verdict
                    (problems if sure else doubts).setdefault((name, row["name"]), row | {"count": 0})["count"] += 1
        result: dict[str, Any] = {"files_checked": len(names), "problem_count": len(problems)}
        for field, rows in (("problems", problems), ("doubts", doubts)):
            listed = sorted(rows.values(), key=lambda row: (row["file"], row["line"]))[:limit]
            result[field] = [self._with_suggestion(row) for row in listed]
        return result | {"doubt_count": len(doubts)}

    def _judge(self, file: str, facts: Facts, use: Use, *, is_method: bool) -> tuple[bool, dict[str, Any]] | None:
        known_realms = self._project.realms[file]
        runs_in = (known_realms or BOTH) & use.realms
        if not is_method and (use.name[0] in _WHILE_LOADING or (use.name[0] in _IN_TESTS and "tests/" in file)):
            return None
        missing = {
            realm: part
            for realm in self._inventories
            if (part := self._missing_method(use, realm) if is_method else self._missing_global(use, realm))
        }
        lacking = [realm for realm in REALMS if realm in missing and realm in runs_in]
        if not lacking:
            return None
        part = missing[lacking[0]]
        if part[0] in facts.tested_members if is_method else part in facts.tested:
            return None
        elsewhere = [realm for realm in self._inventories if realm not in missing]
        if is_method:
            # Panels have so many common names that a match with one of theirs shows nothing.
            elsewhere = [realm for realm in elsewhere if part[0] in self._inventories[realm].methods]
        everywhere_it_runs = runs_in == frozenset(lacking) and (
            known_realms != BOTH or use.realms != BOTH or not elsewhere
        )
        # A file of unknown realm may run in the other one only, and so may a function of a shared file.
        sure = everywhere_it_runs or (use.certain and known_realms != NOWHERE)
        # No list can hold the methods of every addon's objects.
        sure = sure and (bool(elsewhere) or not is_method)
        row = {"file": self._project.paths[file], "line": use.line, "name": ":" * is_method + ".".join(part)}
        return sure, row | {"missing_in": lacking} | ({"exists_in": elsewhere} if elsewhere else {})

    def _missing_global(self, use: Use, realm: Realm) -> Name | None:
        inventory, root = self._inventories[realm], use.name[0]
        own = realm in self._defined[root,]
        if root not in inventory.globals:
            return None if own else (root,)
        # A field that is only read may rightly be nil.
        if len(use.name) < 2 or root not in inventory.tables or not (use.called or len(use.name) > 2):
            return None
        field = use.name[1]
        made_here = realm in self._defined[root, field] or (own and realm in self._members[field])
        return None if made_here or field in inventory.tables[root] else (root, field)

    def _missing_method(self, use: Use, realm: Realm) -> Name | None:
        method, inventory = use.name[0], self._inventories[realm]
        return (
            None
            if method in inventory.methods or method in inventory.panel_methods or realm in self._members[method]
            else use.name
        )

    def _with_suggestion(self, row: dict[str, Any]) -> dict[str, Any]:
        if "name" not in row or "exists_in" in row:
            return row
        if not row["name"].isprintable():
            return row | {
                "note": f"{row['name']!r} has an invisible character, such as a no-break space. Type it again."
            }
        inventory, name = self._inventories[row["missing_in"][0]], row["name"]
        root, _, field = name.partition(".")
        methods = inventory.methods | inventory.panel_methods
        known = methods if name[0] == ":" else inventory.tables[root] if field else inventory.globals
        similar = _similar(field or name.lstrip(":"), known, 1)
        return row | ({"did_you_mean": similar[0]} if similar else {})
