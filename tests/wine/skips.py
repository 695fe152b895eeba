"""A pytest plugin for `.ci/windows`: the tests that Wine cannot show, by name and with the reason."""

from fnmatch import fnmatchcase

import pytest

SKIPPED = {
    "this Wine has no Windows build of Lua, .NET or a C compiler": [
        "core/test_bridge_ends.py::*[[]*lua*",
        "core/test_bridge_ends.py::*[[]*csharp*",
        "gmod/test_static.py::test_every_engine_name_exists_in_the_realm_that_uses_it",
        "gmod/test_static.py::test_the_linter_is_content",
        "sbox/test_csharp.py::*",
    ],
    "this Wine has no Windows build of git": [
        "sbox/test_diff.py::test_diff_against_a_git_revision",
        "sbox/test_merge.py::test_as_a_git_merge_driver",
        "sbox/test_merge.py::test_a_file_that_git_left_in_conflict",
    ],
    "Wine's os.symlink makes nothing": [
        "core/test_grants.py::test_writing_outside_the_workspace_needs_a_grant_also_through_a_link",
    ],
    "Wine does not say which process owns a socket": [
        "gabs/test_cli.py::test_attach_needs_no_entry",
        "gabs/test_starting.py::test_a_game_behind_a_launcher_is_followed_without_its_name*",
        "gabs/test_stopping.py::test_a_game_that_gabs_started_is_not_started_twice",
    ],
    "Wine accepts connections more slowly than this game makes them": [
        "tts/test_execute.py::test_another_scripts_errors_and_chatter_neither_fail_nor_prolong_a_call",
    ],
    "a soak, which takes minutes under Wine": [
        "gabs/test_faults.py::test_a_thousand_calls_through_kills_restarts_stalls_and_garbage",
    ],
    "Wine lets root replace a read-only file": [
        "core/test_windows.py::*[[]read-only]",
    ],
}


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in SKIPPED.items():
            if any(fnmatchcase(item.nodeid, f"tests/{pattern}") for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))
