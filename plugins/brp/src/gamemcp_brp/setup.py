"""`gamemcp setup brp`, and the project's part of `gamemcp doctor`. Neither changes the project."""

import re
from pathlib import Path

from gamemcp import Check, Setup, ToolError
from gamemcp_brp.manifests import find_project, manifests, rust_files
from gamemcp_brp.project import load_project, project_folder
from gamemcp_brp.settings import BrpSettings

_FEATURE = 'In Cargo.toml, add "bevy_remote" to the features of bevy, or run: cargo add bevy --features bevy_remote'
_PLUGINS = """\
In main(), after the default plugins, add:

    #[cfg(debug_assertions)] // The port has no authentication: keep it out of what you ship.
    app.add_plugins((
        bevy::remote::RemotePlugin::default(),
        bevy::remote::http::RemoteHttpPlugin::default(),
    ));

Give each type that the assistant should see #[derive(Reflect)], and #[reflect(Component)] or #[reflect(Resource)].
Before Bevy 0.17, also call app.register_type::<T>() for it. Bevy 0.15 also needs its feature "serialize"."""


def set_up(settings: BrpSettings, user: Setup) -> None:
    folder = project_folder(settings) if settings.project else find_project(Path.cwd())
    if folder is None:
        user.say("No Bevy project is here. Run this again in its folder, or add --set brp.project=FOLDER.")
        user.say(f"{_FEATURE}\n{_PLUGINS}")
        return
    if settings.project is None and user.confirm(f"Use the Bevy project in {folder}?"):
        user.save("brp.project", folder)
    lacking = [check.fix for check in _source_checks(folder) if check.status != "ok"]
    user.say("\n".join(lacking) or f"{folder} already serves the Bevy Remote Protocol.")


def examine(settings: BrpSettings) -> list[Check]:
    try:
        return _project_checks(settings)
    except ToolError as error:
        return [Check("project", "fail", error.message, "Mend that, or the setting brp.project.")]


def _project_checks(settings: BrpSettings) -> list[Check]:
    if settings.project is None:
        if (folder := find_project(Path.cwd())) is None:
            detail = "None is set, so games_start cannot build. A running game can still be reached."
            return [Check("project", "warn", detail, "In the project's folder, run: gamemcp setup brp")]
        return [
            Check("project", "warn", f"{folder} is not set yet.", "Run: gamemcp setup brp"),
            *_source_checks(folder),
        ]
    project = load_project(settings)
    names = ", ".join(target.name for target in project.runnable[:10]) or "nothing"
    return [Check("project", "ok", f"{project.folder} can run {names}"), *_source_checks(project.folder)]


def _source_checks(folder: Path) -> list[Check]:
    has_feature = any(re.search("bevy_remote|bevy_brp_extras", repr(manifest)) for manifest in manifests(folder))
    sources = (file.read_text(encoding="utf-8", errors="replace") for file in rust_files(folder))
    has_plugin = any(
        re.search(r"^(?!\s*//).*(RemoteHttpPlugin|BrpExtrasPlugin)", text, re.MULTILINE) for text in sources
    )
    return [
        Check("feature", "ok", "bevy_remote is named")
        if has_feature
        else Check("feature", "warn", "Cargo.toml does not name bevy_remote.", _FEATURE),
        Check("plugins", "ok", "the source names the HTTP plugin")
        if has_plugin
        else Check("plugins", "warn", "The source does not name RemoteHttpPlugin.", _PLUGINS),
    ]
