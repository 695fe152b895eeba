"""A stand-in for Cargo in a copy of the example game. It knows one typing mistake, and the fix for the game's bug."""

import json
import subprocess
import sys
from pathlib import Path

import coin_run

command, source = sys.argv[1], Path("src/main.rs").read_text(encoding="utf-8")
if command == "metadata":
    targets = [{"name": "coin_run", "kind": ["bin"]}]
    package = {"name": "coin_run", "manifest_path": str(Path("Cargo.toml").absolute()), "targets": targets}
    print(json.dumps({"packages": [package], "workspace_root": str(Path.cwd())}))
elif command == "build":
    sys.stderr.write("   Compiling coin_run v0.1.0\n    Building [=======> ] 307/308: coin_run(bin)   \r")
    if "// A long build." in source:
        compiler = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
        Path("compiler.pid").write_text(str(compiler.pid))
        compiler.wait()
    for number, line in enumerate(source.splitlines(), 1):
        if "pionts" in line:
            span = {"is_primary": True, "file_name": "src/main.rs", "line_start": number, "column_start": 1}
            message = {"level": "error", "message": "no field `pionts`", "spans": [span], "rendered": line}
            print(json.dumps({"reason": "compiler-message", "message": message}, separators=(",", ":")))
            sys.exit(101)
else:
    sys.argv += ["--mended"] * ("&GlobalTransform" in source)
    coin_run.main()
