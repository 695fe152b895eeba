from contextlib import asynccontextmanager

from tests.sbox.arena import write_project
from tests.sbox.standins.builtin import BuiltinEditor
from tests.sbox.standins.engine import Engine
from tests.sbox.standins.library import Library
from tests.support import Rig


@asynccontextmanager
async def rig(folder):
    project = write_project(folder / "sbox project")
    with BuiltinEditor(Engine(folder / "sbox"), Library, project=project) as editor:
        yield Rig({**editor.settings, "sbox.project": str(project)}, ("get_scene_summary", {}))
