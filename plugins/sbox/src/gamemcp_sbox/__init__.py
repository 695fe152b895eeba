"""game-mcp plugin: the s&box editor and its saved scenes. Every submodule is private."""

from pathlib import Path
from typing import TYPE_CHECKING

from gamemcp import Game, Host, Prompt, hookimpl
from gamemcp_sbox.game import Sbox
from gamemcp_sbox.settings import SboxSettings
from gamemcp_sbox.tools import TOOLS

if TYPE_CHECKING:
    import click


@hookimpl
def gamemcp_settings() -> type[SboxSettings]:
    return SboxSettings


@hookimpl
def gamemcp_games(host: Host[SboxSettings]) -> list[Game]:
    return [Sbox(host.settings, TOOLS)]


@hookimpl
def gamemcp_instructions() -> str:
    return "s&box: start with get_scene_summary. After saving C#, call sbox_verify_edit. To edit, search sbox_editor_*."


@hookimpl
def gamemcp_commands() -> "list[click.Command]":
    from gamemcp_sbox.commands import sbox

    return [sbox]


@hookimpl
def gamemcp_prompts() -> list[Prompt]:
    return [
        Prompt(
            "sbox_debug_object",
            "Find out why something in the s&box scene misbehaves.",
            "In s&box: $problem. Find the objects involved with find_game_objects. Check that each is active, and "
            "read its transform with get_game_object_details and its values with get_component_properties. Read the "
            "editor's console and compile status. Tell me the cause before you change anything.",
            {"problem": "What goes wrong, and with which object."},
        ),
        Prompt(
            "sbox_edit_scene",
            "Change the open s&box scene and check the result.",
            "In the open s&box scene: $change. Start with get_scene_summary, and make sure that it is the right scene "
            "and not in play mode. Find the editing tools with games_tool_names. Afterwards read the objects again "
            "and take a screenshot. Ask me before saving.",
            {"change": "What to add, move or remove."},
        ),
        Prompt(
            "sbox_review_scene",
            "Review what changed between two saved s&box scenes.",
            "Compare $before with $after using sbox_diff_scenes, then run sbox_check_references on $after. Sum up "
            "what changed, and point out what looks accidental or broken.",
            {"before": "The older file.", "after": "The newer file."},
        ),
    ]


@hookimpl
def gamemcp_example_requests() -> Path:
    return Path(__file__).with_name("example_requests.toml")
