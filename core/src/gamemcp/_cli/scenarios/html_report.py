"""Reports scenarios as one page that needs no other file and runs no script."""

import base64
import json
from collections.abc import Sequence
from html import escape
from typing import Any

from gamemcp._base.results import Media, as_plain_json
from gamemcp._builtin.scenarios.runner import Outcome
from gamemcp._cli.scenarios.replay import Replay

HTML_MARK = b'content="gamemcp run"'
_SHOWN_CHARACTERS = 20_000
_MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="gamemcp run">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; media-src data:; \
style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --passed: #22863a; --failed: #d73a49; --skipped: #888; --line: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
.passed { --mark: var(--passed) } .failed { --mark: var(--failed) } .skipped { --mark: var(--skipped) }
h1, b, .problem { color: var(--mark) }
.step { border-left: 4px solid var(--mark); margin: .5rem 0; padding: .25rem .75rem; background: #8881 }
summary { cursor: pointer } small { color: var(--skipped) }
table { border-collapse: collapse; margin: .5rem 0; width: 100%; table-layout: fixed }
th, td { border: 1px solid var(--line); padding: .25rem .5rem; text-align: left; vertical-align: top }
pre, td { font: 13px/1.4 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere }
tr.failed { background: #d73a4922 } img { display: block; max-width: 100%; margin: .5rem 0 }
</style>
"""


def html_report(replays: Sequence[Replay]) -> str:
    failed = sum(replay.failed for replay in replays)
    title = f"{len(replays) - failed} passed, {failed} failed"
    parts = [_HEAD, f'<title>{title}</title><h1 class="{"failed" if failed else "passed"}">{title}</h1>']
    for replay in replays:
        status = "failed" if replay.failed else "passed"
        parts.append(f'<h2 class="{status}"><b>{_MARKS[status]}</b> {escape(replay.name)}</h2>')
        parts += [_step(number, outcome) for number, outcome in enumerate(replay.outcomes, 1)]
    return "\n".join(parts)


def _step(number: int, outcome: Outcome) -> str:
    status, result = outcome.status, outcome.result
    timing = "skipped" if status == "skipped" else f"{outcome.seconds:.2f} s"
    body = [f'<p class="problem">{escape(outcome.problem)}</p>'] if outcome.problem else []
    if outcome.checks:
        wrong = outcome.mismatches
        body.append("<table><tr><th>Check<th>Expected<th>Got</tr>")
        body += [
            f'<tr class="{"failed" if any(check is other for other in wrong) else "passed"}">'
            f"<td>{escape(check['query'])}<td>{_json(check['expected'])}<td>{_json(check['actual'])}</tr>"
            for check in outcome.checks
        ]
        body.append("</table>")
    body += map(_media, result.media if result else ())
    if outcome.events:
        body.append(f"<pre>{escape(chr(10).join(map(event_line, outcome.events)))}</pre>")
    is_open = " open" if body else ""
    folded = {"Arguments": outcome.step.arguments, "Result": result and result.value}
    body += [f"<details><summary>{k}</summary><pre>{_json(v)}</pre></details>" for k, v in folded.items() if v]
    heading = f"<b>{_MARKS[status]}</b> {number}. {escape(outcome.step.tool)} <small>{timing}</small>"
    return f'<details class="step {status}"{is_open}><summary>{heading}</summary>{"".join(body)}</details>'


def event_line(event: dict[str, Any]) -> str:
    return f"{event['kind']}: {event['text']}" + (f" ({event['count']} times)" if "count" in event else "")


def _json(value: Any) -> str:
    text = json.dumps(as_plain_json(value), ensure_ascii=False)
    return escape(text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…")


def _media(item: Media) -> str:
    address = escape(f"data:{item.mime_type};base64,{base64.b64encode(item.data).decode()}")
    if item.mime_type.startswith("audio/"):
        return f'<audio controls src="{address}"></audio>'
    return f'<img alt="What the step showed" src="{address}">'
