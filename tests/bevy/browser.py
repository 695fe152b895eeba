"""Opens an exported page from disk in headless Chromium, with three.js served from its npm package."""

import contextlib
import json
import os
import queue
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil

from gamemcp_bevy.engine.formats.html.page import THREE_URL
from tests.bevy.gltf_files import npm_package
from tests.support import need

_FLAGS = (
    "--headless --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --no-proxy-server --use-angle=swiftshader --enable-unsafe-swiftshader"
)
_REPORTING = """<script>
const report = (value) => fetch("%s", { method: "POST", body: JSON.stringify(value) });
</script>"""
_ERRORS = """<script>
addEventListener("error", (event) => report({ error: event.message ?? "a script did not load" }), true);
addEventListener("unhandledrejection", (event) => report({ error: String(event.reason) }));
console.error = (...words) => report({ error: words.join(" ") });
</script>"""
_PROBE = """<script type="module">
while (!window.viewer) await new Promise((resolve) => setTimeout(resolve, 20));
report({ value: await (async () => { %s })() });
</script>"""
_WATCH_STATUS = """<script type="module">
const status = document.getElementById("status");
while (status.textContent.startsWith("Loading")) await new Promise((resolve) => setTimeout(resolve, 20));
report({ value: status.textContent });
</script>"""


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")  # As a CDN does.
        super().end_headers()

    def do_POST(self):
        self.server.reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def run_in_page(file, script, profile, size=(500, 400)):
    """What the body of an async function returns once the world is shown. An error in the page fails the test."""
    return _visit(file, npm_package("three"), _REPORTING + _ERRORS, _PROBE % script, profile, size)


def status_without_three(file, empty_folder):
    """What the page says, once that changes, when its server has no such files."""
    return _visit(file, empty_folder, _REPORTING, _WATCH_STATUS, empty_folder / "profile", (500, 400))


def _visit(file, served, head, probe, profile, size):
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=served)) as server:
        server.reports, url = queue.Queue(), f"http://127.0.0.1:{server.server_port}"
        page = file.read_text("utf-8").replace(THREE_URL, url).replace("</title>", "</title>" + head % url, 1)
        (probed := file.with_stem("probed")).write_text(page + probe, "utf-8")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        command = [chromium, *_FLAGS.split(), f"--user-data-dir={profile}", f"--window-size={size[0]},{size[1]}"]
        command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        browser = psutil.Popen([*command, probed.as_uri()], stderr=subprocess.DEVNULL)
        try:
            report = server.reports.get(timeout=240)
        finally:
            family = [browser, *browser.children(recursive=True)]
            browser.terminate()
            for process in psutil.wait_procs(family, timeout=1)[1]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            browser.wait(60)
            server.shutdown()
    assert "error" not in report, report["error"]
    return report["value"]
