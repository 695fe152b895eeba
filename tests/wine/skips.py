"""A pytest plugin for `.ci/windows`: the tests that Wine cannot show, by name and with the reason."""

from fnmatch import fnmatchcase

import pytest

SKIPPED = {
    "this Wine has no Windows build of the program that it needs": [
        "core/test_bridge_ends.py::*[[]*lua*",
        "core/test_bridge_ends.py::*[[]*csharp*",
    ],
    "Wine's os.symlink makes nothing": [
        "core/test_grants.py::test_writing_outside_the_workspace_needs_a_grant_also_through_a_link",
    ],
}


def pytest_collection_modifyitems(items):
    for item in items:
        for reason, patterns in SKIPPED.items():
            if any(fnmatchcase(item.nodeid, f"tests/{pattern}") for pattern in patterns):
                item.add_marker(pytest.mark.skip(reason=reason))
