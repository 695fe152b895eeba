"""A pytest plugin for `.ci/windows`: the tests that are left out under Wine, by name and with the reason."""

from fnmatch import fnmatchcase

import pytest

SKIPPED = {
    "this Wine has no Windows build of Chromium": [
        "bevy/test_html.py::test_the_world_is_drawn_with_its_textures",
        "bevy/test_html.py::test_behaviours_move_as_they_do_in_the_engine",
        "bevy/test_html.py::test_models_have_their_clips_and_maps",
        "bevy/test_html.py::test_the_page_says_so_when_three_js_cannot_be_fetched",
        "bevy/test_html.py::test_dragging_orbits_the_camera",
        "bevy/test_html.py::test_names_and_texts_stay_text",
    ],
    "pip has no network, and there is no git, under this Wine": [
        "together/test_packaging.py::test_a_checkout_installs_one_game_and_a_new_plugin_joins_it",
    ],
    "this Wine has no Windows build of Lua, .NET or a C compiler": [
        "core/test_bridge_ends.py::*[[]*lua*",
        "core/test_bridge_ends.py::*[[]*csharp*",
        "gmod/test_static.py::test_every_engine_name_exists_in_the_realm_that_uses_it",
        "gmod/test_static.py::test_the_linter_is_content",
        "sbox/test_csharp.py::*",
    ],
    "this Wine has no Windows build of git": [
        "sbox/test_diff.py::test_diff_against_a_git_revision",
        "sbox/test_merge.py::test_the_command_needs_the_grant_and_leaves_other_files_to_git",
        "sbox/test_merge.py::test_as_a_git_merge_driver",
        "sbox/test_merge.py::test_a_file_that_git_left_in_conflict",
    ],
    "Wine's os.symlink makes nothing": [
        "bevy/test_saves.py::test_a_link_in_a_worlds_folder_leads_nowhere",
        "core/test_grants.py::test_writing_outside_the_workspace_needs_a_grant_also_through_a_link",
    ],
    "Wine does not say which process owns a socket": [
        "bevy/test_faults.py::test_the_engine_answers_nobody_without_its_token",
        "gabs/test_cli.py::test_attach_needs_no_entry",
        "gabs/test_starting.py::test_a_game_behind_a_launcher_is_followed_without_its_name*",
        "gabs/test_stopping.py::test_a_game_that_gabs_started_is_not_started_twice",
    ],
    "Wine accepts connections more slowly than this game makes them": [
        "tts/test_execute.py::test_another_scripts_errors_and_chatter_neither_fail_nor_prolong_a_call",
    ],
    "Node.js cannot open a connection under Wine, even to itself": [
        "together/test_conformance.py::*",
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
