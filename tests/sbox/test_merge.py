"""The three-way merge."""

import copy
import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest

from gamemcp_sbox.merge.scenes import Input, merge
from tests.sbox.arena import by_id, component, guid, instance, link_to, override, saved, write
from tests.support import need, run_cli

A, B, C = saved("A"), saved("B"), saved("C")


def text(*objects, **keys):
    return json.dumps({"GameObjects": objects, **keys}, indent=2).encode()


def merged(*versions, prefer=None):
    contents = (version if isinstance(version, bytes) else text(*version) for version in versions)
    return merge(*(Input(Path("a.scene"), content) for content in contents), prefer)


def taking(side, content):
    hunk = rb"(?ms)^<<<<<<< ours\r?\n(?P<ours>.*?)^=======\r?\n(?P<theirs>.*?)^>>>>>>> theirs\r?\n"
    return re.sub(hunk, lambda found: found[side], content)


def lamp(**values):
    return saved("Lamp", components=[component("Light", "light", **{"Colour": "red", "Range": 1} | values)])


def drone(*overrides, **ids):
    return instance("drone.prefab", "d", ids, [override("root", *pair) for pair in overrides])


CLEAN = {
    "each adds an object": ([A], [A, B], [A, C], [A, B, C]),
    "each adds the first child": ([A], [saved("A", B)], [saved("A", C)], [saved("A", B, C)]),
    "two properties": ([lamp()], [lamp(Range=2)], [lamp(Colour="blue")], [lamp(Range=2, Colour="blue")]),
    "moved and edited": ([A, lamp()], [saved("A", lamp())], [A, lamp(Range=2)], [saved("A", lamp(Range=2))]),
    "deleted and added": ([A, B], [B], [A, B, C], [B, C]),
    "saved from a deleted parent": ([saved("A", B)], [B], [saved("A", B), C], [B, C]),
    "reordered and added": ([A, B], [A, B, C], [B, A], [B, C, A]),
    "tags": ([A | {"Tags": "a,b"}], [A | {"Tags": "a,b,c"}], [A | {"Tags": "b,d"}], [A | {"Tags": "b,c,d"}]),
    "overrides": ([drone()], [drone(("Name", "x"))], [drone(("Scale", "2"))], [drone(("Name", "x"), ("Scale", "2"))]),
    "ids that each editor made up": ([drone()], [drone(new="a")], [drone(new="b")], [drone(new="a")]),
    "the same change": ([lamp()], [lamp(Range=2), A], [lamp(Range=2)], [lamp(Range=2), A]),
}
CONFLICTS = {
    "one property": ([lamp()], [lamp(Range=2)], [lamp(Range=3)], ("Lamp", "Light", "Range", 2, 3)),
    "1 is not true": ([lamp(On=0)], [lamp(On=1)], [lamp(On=True)], ("Lamp", "Light", "On", 1, True)),
    "an override": ([drone()], [drone(("Scale", "2"))], [drone(("Scale", "3"))], ("drone", None, "Scale", "2", "3")),
    "deleted and changed": ([A, lamp()], [A], [A, lamp(Range=2)], ("Lamp", None, None, "deleted", "changed Lamp")),
    "deleted and added to": ([A, B], [saved("A", C), B], [B], ("A", None, None, "added A/C", "deleted")),
    "moved apart": ([A, B, C], [saved("A", C), B], [A, saved("B", C)], ("A/C", None, "Parent", "A", "B")),
    "moved into each other": ([A, B], [saved("A", B)], [saved("B", A)], ("A", None, "Parent", None, "B")),
    "halves of a reference": (
        [lamp(Cookie=by_id("a", "a.vtex"))],
        [lamp(Cookie=by_id("a", "moved.vtex"))],
        [lamp(Cookie=by_id("b", "a.vtex"))],
        ("Lamp", "Light", "Cookie", by_id("a", "moved.vtex"), by_id("b", "a.vtex")),
    ),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "expected"), CLEAN.values(), ids=CLEAN)
def test_changes_that_do_not_clash_merge_as_the_editor_would_write_them(base, ours, theirs, expected):
    result = merged(base, ours, theirs)
    assert (result.conflicts, result.content.decode()) == ([], text(*expected).decode())


@pytest.mark.parametrize(("base", "ours", "theirs", "expected"), CONFLICTS.values(), ids=CONFLICTS)
def test_a_conflict_is_named_and_loses_neither_side(base, ours, theirs, expected):
    result = merged(base, ours, theirs)
    (row,) = result.conflicts
    assert (row["object"]["path"], row.get("component"), row.get("property"), row["ours"], row["theirs"]) == expected
    assert (taking("ours", result.content), taking("theirs", result.content)) == (text(*ours), text(*theirs))
    assert merged(base, ours, theirs, prefer="theirs").content == text(*theirs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_untouched_parts_keep_their_bytes(encoding):
    base = (
        '\n{\n\t"GameObjects": [\n\t\t{ "__guid": "a", "Name": "s\\u0026box é",  "Mass" : 1.50, "Far": 1E+03 },\n'
        '\t\t{\n\t\t\t"__guid": "b",\n\t\t\t"Groups": 18446744073709551615,\n\t\t\t"Range": 1.0\n\t\t}\n\t],\n'
        '\t"__references": [\n\t\t"org.a#1"\n\t]\n}\n'
    )
    ours = base.replace("1.50", "2.50").replace('"org.a#1"', '"org.a#1",\n\t\t"org.b#1"')
    theirs = base.replace("1E+03", "2E+03").replace("1.0\n", "3.00\n").replace('"org.a#1"', '"org.a#1",\n\t\t"org.c#1"')
    both = ours.replace("1E+03", "2E+03").replace("1.0\n", "3.00\n").replace('"org.b#1"', '"org.b#1",\n\t\t"org.c#1"')
    result = merged(base.encode(), ours.replace("\n", "\r\n").encode(encoding), theirs.encode())
    assert result.content == both.replace("\n", "\r\n").encode(encoding)


def test_a_prefab_and_a_file_that_both_sides_added():
    versions = [json.dumps({"RootObject": saved("Root", *children)}).encode() for children in ([], [A], [B], [A, B])]
    assert merged(*versions[:3]).content == merged(b"", *versions[1:3]).content == versions[3]


def test_a_new_reference_to_what_the_other_side_deleted_is_pointed_out():
    result = merged([A, lamp()], [lamp()], [A, lamp(Target=link_to("A"))])
    assert (result.conflicts, guid("A") in result.warnings[0]) == ([], True)


def flat(objects, parent=None):
    return {key: found for o in objects for key, found in {o["Name"]: (o, parent), **flat(o["Children"], o)}.items()}


def edit_at_random(objects, rng, side):
    for step in range(3):
        found = flat(objects)
        thing, parent = rng.choice(list(found.values()))
        action = rng.choice(["set", "add", "delete", "move"] if len(objects) > 1 or parent else ["set", "add"])
        if action == "set":
            thing[rng.choice("XY")] = f"{side} value {step}"
        elif action == "add":
            thing["Children"].insert(rng.randint(0, len(thing["Children"])), saved(f"{side} object {step}"))
        else:
            (parent["Children"] if parent else objects).remove(thing)
            if action == "move":
                siblings = rng.choice([objects, *(other["Children"] for other, _ in flat(objects).values())])
                siblings.insert(rng.randint(0, len(siblings)), thing)
    return objects


def test_random_edits_never_lose_what_either_side_made():
    rng = random.Random(7)
    clean = 0
    for _ in range(200):
        base = [saved(f"{n}", saved(f"{n}a", saved(f"{n}aa")), saved(f"{n}b")) for n in range(3)]
        sides = {side: edit_at_random(copy.deepcopy(base), rng, side) for side in ("ours", "theirs")}
        result = merged(base, *sides.values())
        clean += not result.conflicts
        assert (b"<<<<<<<" in result.content) == bool(result.conflicts)
        for side, objects in sides.items():
            taken = taking(side, result.content).decode()
            names = re.findall(r'"Name": "(.*?)"', taken)
            assert len(names) == len(flat(json.loads(taken)["GameObjects"])), "an object occurs twice"
            assert all(made in taken for made in re.findall(f"{side} \\w+ \\d", json.dumps(objects)))
            assert merged(base, base, objects).content == text(*objects)
    assert 50 < clean < 195


def branch(git, file, ours, theirs):
    objects = json.loads(file.read_bytes())["GameObjects"]
    for name, change in (("other", theirs), ("main", ours)):
        git("checkout", "-B", name, "main")
        write(file, *change(copy.deepcopy(objects)))
        git("commit", "-am", name)


def sun_at(height, *more):
    return lambda objects: [objects[0] | {"Position": f"0,0,{height}"}, *objects[1:], *more]


def test_as_a_git_merge_driver(git, project, home, monkeypatch):
    monkeypatch.setenv("GAMEMCP_HOME", str(home))
    arena = project / "Assets/scenes/arena.scene"
    (project / ".gitattributes").write_text("*.scene merge=sbox\n")
    python = Path(sys.executable).as_posix()
    git("config", "merge.sbox.driver", f'"{python}" -m gamemcp sbox merge --allow sbox.write %O %A %B %P')
    branch(git, arena, lambda objects: [*objects, A], lambda objects: [*objects, B])
    git("merge", "other", "-m", "Both")
    assert json.loads(arena.read_bytes())["GameObjects"][-2:] == [A, B]
    branch(git, arena, sun_at(1), sun_at(2, C))
    done = git("merge", "other", check=False)
    assert 'arena.scene: conflict in Sun Position: ours "0,0,1", theirs "0,0,2"' in done.stderr
    assert (done.returncode, arena.read_bytes().count(b"<<<<<<<")) == (1, 1)
    assert json.loads(taking("ours", arena.read_bytes()))["GameObjects"][-1] == C


def test_the_command_needs_the_grant_and_leaves_other_files_to_git(home, tmp_path):
    need(shutil.which("git"), "git")
    files = [tmp_path / name for name in ("base", "ours", "theirs")]
    for file in files:
        file.write_text(f"{file.name}\n")
    refused = run_cli(home, "sbox", "merge", *files)
    assert (refused.returncode, "sbox.write" in refused.stderr, files[1].read_text()) == (2, True, "ours\n")
    assert run_cli(home, "sbox", "merge", "--allow", "sbox.write", *files).returncode == 1
    assert files[1].read_text() == "<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n"


async def test_a_file_that_git_left_in_conflict(serve, git, project):
    arena = project / "Assets/scenes/arena.scene"
    branch(git, arena, sun_at(1, A), sun_at(2, B))
    git("merge", "other", check=False)
    left = arena.read_bytes()
    async with serve(project=project) as client:
        assert (await client.fails("get_scene_summary", scene="arena"))["code"] == "merge_conflict"
        report = await client.ok("sbox_merge_scenes", scene="arena")
        assert (report["clean"], report["conflicts"][0]["base"], report["written"]) == (False, "0,0,500.5", None)
        for arguments in ({"write": True}, {"output": "in the workspace.scene"}):
            assert (await client.fails("sbox_merge_scenes", arguments, scene="arena"))["capability"] == "sbox.write"
    async with serve(project=project, allow=["sbox.write"]) as client:
        assert (await client.fails("sbox_merge_scenes", scene="arena", output=str(arena)))["code"] == "file_exists"
        assert (await client.fails("sbox_merge_scenes", scene="drone"))["code"] == "git_failed"
        assert arena.read_bytes() == left
        report = await client.ok("sbox_merge_scenes", scene="arena", write=True, prefer="theirs")
        sun = await client.ok("get_game_object_details", scene="arena", name="Sun")
        assert (await client.ok("get_scene_summary", scene="arena"))["totalObjects"] == 42
    assert (sun["worldTransform"]["position"]["z"], Path(report["previousKeptAs"]).read_bytes()) == (2, left)
