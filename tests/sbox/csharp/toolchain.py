"""The real C# compiler, called directly: that needs no project file, no NuGet and no build server."""

import inspect
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.sbox.standins.editor import Refusal
from tests.sbox.standins.library import flattened
from tests.support import TOOLS, need

HERE = Path(__file__).parent
_ENVIRONMENT = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_EnableDiagnostics": "0", "DOTNET_gcServer": "0"}


class Dotnet:
    def __init__(self):
        compilers = sorted((TOOLS / "dotnet").glob("**/sdk/*/Roslyn/bincore/csc.dll"))
        self._compiler = need(compilers, "conda-forge's dotnet-sdk in .tools/dotnet")[-1]
        root = self._compiler.parents[4]
        self._program = root / "dotnet"
        self._references = sorted(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/net*/*.dll"))

    def compile(self, output, sources, *, references=(), target="library"):
        """Gives the compiler's complaints. Warnings count as errors."""
        options = [f'-out:"{output}"', f"-target:{target}", "-nologo", "-warnaserror", "-nostdlib"]
        options += [f'-reference:"{path}"' for path in [*self._references, *references]]
        (listing := output.with_suffix(".rsp")).write_text("\n".join([*options, *(f'"{path}"' for path in sources)]))
        command = [self._program, self._compiler, "-noconfig", f"@{listing}"]
        done = subprocess.run(command, env=os.environ | _ENVIRONMENT, capture_output=True, text=True, timeout=240)
        return (done.stdout + done.stderr or "failed") if done.returncode else ""

    @contextmanager
    def run(self, program, *arguments):
        framework = {"name": "Microsoft.NETCore.App", "version": f"{self._references[0].parent.name[3:]}.0"}
        program.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([self._program, program, *arguments], env=os.environ | _ENVIRONMENT, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()


class CompiledLibrary:
    """The real library in its host process, as the stand-in editor's `library`."""

    def __init__(self, process, editor):
        self._process = process
        self._editor = editor
        self.definitions = self.order("tools")
        self.tools = {tool["name"]: self._proxy(tool["name"], tool["parameters"]) for tool in self.definitions}
        self.open_tabs()

    def order(self, order, **more):
        with self._editor.main_thread:
            self._process.stdin.write(json.dumps({"order": order, **more}).encode() + b"\n")
            self._process.stdin.flush()
            answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise Refusal(answer["error"])
        return answer["value"]

    def open_tabs(self):
        tabs = [
            {"name": tab.name, "path": tab.path, "kind": tab.kind, "objects": flattened(tab)}
            | {"active": tab is self._editor.active}
            for tab in self._editor.tabs
        ]
        self.order("open", tabs=tabs)

    def _proxy(self, name, parameters):
        def tool(**arguments):
            return self.order("call", name=name, arguments=arguments)

        kind = inspect.Parameter.KEYWORD_ONLY
        tool.__signature__ = inspect.Signature([inspect.Parameter(key, kind, annotation=str) for key in parameters])
        return tool
