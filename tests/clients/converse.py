"""`python -m tests.clients.converse CLIENT < CALLS`: one conversation between a real client and the mock model.

Run it in a network namespace of its own, with a scratch home. It prints what the model was sent, as JSON.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from tests.clients.mock_model import MockModel

KEY = "dummy-key"


def claude_code(url, _project):
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return ["claude", "-p", "go", "--allowedTools", "mcp__gamemcp"], variables


def codex(url, _project):
    provider = f'{{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}'
    # The read-only twin must get through without approval, so only the other is approved.
    approved = 'mcp_servers.gamemcp.tools.games_call_tool.approval_mode="approve"'
    settings = ['model_provider="mock"', f"model_providers.mock={provider}", approved]
    return ["codex", "exec", "--skip-git-repo-check", *(f"--config={item}" for item in settings), "go"], {
        "MOCK_KEY": KEY
    }


def gemini(url, project):
    folder = Path.home() / ".gemini"
    settings = json.loads((folder / "settings.json").read_text())
    settings |= {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    command = ["gemini", "-p", "go", "-m", "gemini-3-pro-preview", "--approval-mode", "yolo"]
    return command, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (project := Path.home() / "project").mkdir()
    with MockModel(json.load(sys.stdin)) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        prepare = {"claude-code": claude_code, "codex": codex, "gemini": gemini}[sys.argv[1]]
        command, variables = prepare(model.url, project)
        done = subprocess.run(
            command, env=os.environ | variables, cwd=project, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=240
        )
    json.dump({"status": done.returncode, "requests": model.requests, "answers": model.answers}, sys.stdout)
