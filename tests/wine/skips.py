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
    "Wine lets root replace a read-only file": [
        "core/test_windows.py::*[[]read-only]",
    ],
}


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in SKIPPED.items():
            if any(fnmatchcase(item.nodeid, f"tests/{pattern}") for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))
