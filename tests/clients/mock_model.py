"""A model that makes scripted tool calls, in the APIs of Anthropic, OpenAI and Google, and keeps what it is sent."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

JOB_ID = "LATEST_JOB"


class MockModel(ThreadingHTTPServer):
    """`requests` has each request of the conversation, and `answers` the one that followed each scripted call."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answers = []
        self._calls = list(calls)
        self._awaiting = False

    def next_call(self, body):
        if self._awaiting:
            self.answers.append(body)
        self._awaiting = bool(self._calls)
        if not self._calls:
            return None
        name, arguments = self._calls.pop(0)
        job_ids = re.findall(r"job_[0-9a-f]{10}", json.dumps(body)) or [""]
        return name, json.loads(json.dumps(arguments).replace(JOB_ID, job_ids[-1]))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count" in self.path.lower():
            return self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        self.server.requests.append(body)
        speak = _anthropic if "/messages" in self.path else _openai if "/responses" in self.path else _google
        events = speak(self.server, body, f"call_{len(self.server.requests)}")
        lines = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        text = "".join(f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, events, strict=True))
        return self._send("text/event-stream", text)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(model, body, call_id):
    offered = [tool["name"] for tool in body.get("tools", ())]
    if not offered:
        call = None
    elif "ToolSearch" in offered and not any(name.startswith("mcp__gamemcp__") for name in offered):
        # Claude Code does not wait for servers, and shows a tool's schema only once it has been searched for.
        names = ["games_tool_names", "games_call_read_only", "games_call_tool", "job_collect"]
        call = ("ToolSearch", {"query": "select:" + ",".join(f"mcp__gamemcp__{name}" for name in names)})
    elif call := model.next_call(body):
        call = (f"mcp__gamemcp__{call[0]}", call[1])
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(model, body, call_id):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call := model.next_call(body):
        # Codex's default model calls tools only from JavaScript.
        script = (
            '// @exec: {"yield_time_ms": 120000}\n'
            f"const reply = await tools.mcp__gamemcp__{call[0]}({json.dumps(call[1])});"
            'for (const block of reply.content) block.type == "image" ? image(block) : text(block.text)'
        )
        item = {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def _google(model, body, _call_id):
    part = {"text": "done"}
    if body.get("tools") and (call := model.next_call(body)):
        part = {"functionCall": {"name": f"mcp_gamemcp_{call[0]}", "args": call[1]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
