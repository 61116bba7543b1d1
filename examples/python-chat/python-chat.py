#!/bin/sh
""":"
# The shell runs these lines, to find an interpreter that has gRPC. Python sees a string.
for python in "$(dirname "$(realpath "$0")")/.venv/bin/python" python3 /usr/bin/python3 python; do
    "$python" -Ec 'import grpc_tools.protoc' 2>/dev/null && exec "$python" "$0" "$@"
done
echo "No Python has gRPC. Run: pip install grpcio grpcio-tools (Debian: apt install python3-grpcio python3-grpc-tools)" >&2
exit 1
":"""

# An llmhost adapter for a chat-completions provider: text, reasoning and function tools.

import json
import re
import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import SplitResult, urlsplit

import grpc

from llmhost_plugin import Message, pb, serve

NAME = "python-chat"
BASE_URL = "https://api.example.com/v1"
MAX_EVENT_BYTES = 32 << 20
STATUS_CODES = {401: "AUTH", 402: "QUOTA", 403: "AUTH", 408: "TIMEOUT", 429: "RATE_LIMIT"}
ERROR_CODES = {"insufficient_quota": "QUOTA", "context_length_exceeded": "CONTEXT_WINDOW_EXCEEDED"}
FINISHES = {"stop": "STOP", "tool_calls": "TOOL_CALLS", "length": "MAX_TOKENS"}

Json = dict[str, Any]


class Failure(Exception):
    """Ends an attempt. The facts are further fields of the Failure message."""

    def __init__(self, code: str, message: str, **facts: str | int) -> None:
        self.code, self.message, self.facts = code, message, facts


def refuse(code: str, what: str) -> Failure:
    return Failure(code, f"{NAME} cannot send {what}", origin="ORIGIN_PLUGIN")


def text_of(block: Message) -> str:
    if (kind := block.WhichOneof("content")) not in ("text", None):
        raise refuse("UNSUPPORTED_CONTENT", f"a block of the kind {kind}")
    return str(block.text)


def encode_message(message: Message) -> Iterator[Json]:
    turn: Json = {"role": pb.Role.Name(message.role).removeprefix("ROLE_").lower()}
    for block in message.blocks:
        if block.HasField("tool_result"):
            result = block.tool_result
            yield {"role": "tool", "tool_call_id": result.call_id, "content": "".join(map(text_of, result.blocks))}
        elif block.HasField("tool_call") and not block.tool_call.free_form:
            function = {"name": block.tool_call.name, "arguments": block.tool_call.arguments or "{}"}
            turn.setdefault("tool_calls", []).append({"id": block.tool_call.id, "type": "function", "function": function})
        elif block.HasField("reasoning"):
            turn["reasoning_content"] = turn.get("reasoning_content", "") + block.reasoning
        else:
            turn["content"] = turn.get("content", "") + text_of(block)
    if len(turn) > 1:
        yield {"content": "", **turn}


def encode_tool(tool: Message) -> Json:
    if tool.kind != pb.TOOL_KIND_FUNCTION or tool.strict:
        raise refuse("UNSUPPORTED_OPTION", f"the tool {tool.name}, which is strict or not a function")
    schema = json.loads(tool.schema_json or '{"type":"object"}')
    return {"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": schema}}


def encode(request: Message) -> bytes:
    body: Json = {"stream": True, "stream_options": {"include_usage": True}}
    for field, value in request.ListFields():
        match field.name:
            case "model" | "temperature" | "top_p" | "max_tokens":
                body[field.name] = value
            case "stop":
                body["stop"] = list(value)
            case "messages":
                body["messages"] = [turn for message in value for turn in encode_message(message)]
            case "tools":
                body["tools"] = [encode_tool(tool) for tool in value]
            case "tool_choice" if value.mode <= pb.TOOL_MODE_AUTO and not value.single:
                pass  # The provider's default.
            case "session_id" | "extra":
                pass  # Hints, which an adapter may ignore.
            case "reasoning_effort":
                raise refuse("UNSUPPORTED_REASONING_EFFORT", field.name)
            case _:
                raise refuse("UNSUPPORTED_OPTION", field.name)
    return json.dumps(body).encode()


def classify(body: str, status: int = 0, retry_after: str = "") -> Failure:
    """Read an error response or, without a status, an error event."""
    code = STATUS_CODES.get(status, "INVALID_REQUEST" if 300 <= status < 500 else "SERVER")
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(body)["error"]
        body = str(error["message"])
        code = ERROR_CODES[error["code"]]
    delay = int(retry_after) * 1000 if re.fullmatch(r"[0-9]{1,9}", retry_after) else 0
    return Failure(code, body or f"HTTP {status}", status=status, provider_retry_after_ms=delay)


def events(response: HTTPResponse) -> Iterator[str]:
    """Yield the data of each whole server-sent event, which is empty for a keep-alive."""
    data = bytearray()
    while line := response.readline(MAX_EVENT_BYTES):
        if line.startswith(b"data:"):
            data += line[5:]
            if len(data) >= MAX_EVENT_BYTES - 5:
                raise Failure("MALFORMED_RESPONSE", "an event is over 32 MiB")
        elif not line.strip():
            yield data.decode().strip()
            data.clear()


class Answer:
    """Turns the provider's events into chunks."""

    def __init__(self) -> None:
        self.blocks: dict[str, int] = {}
        self.reason = ""
        self.usage: Json = {}

    def write(self, key: str, kind: str, text: str, **start: str) -> Iterator[Json]:
        if key not in self.blocks:
            self.blocks[key] = len(self.blocks)
            yield {"block_start": {"index": self.blocks[key], "kind": f"BLOCK_KIND_{kind.upper()}", **start}}
        if text:
            self.reason = ""  # A reason vouches only for what came before it.
            yield {f"{kind}_delta": {"index": self.blocks[key], "text": text}}

    def read(self, data: str) -> Iterator[Json]:
        event = json.loads(data)
        if event.get("error"):
            raise classify(data)
        self.usage = event.get("usage") or self.usage
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            for field, kind in ("reasoning_content", "reasoning"), ("content", "text"):
                if delta.get(field):
                    yield from self.write(kind, kind, delta[field])
            for call in delta.get("tool_calls") or []:
                function = call.get("function") or {}
                start = {"tool_call_id": call.get("id", ""), "tool_name": function.get("name", "")}
                yield from self.write(f"call {call['index']}", "tool_call", function.get("arguments", ""), **start)
            self.reason = choice.get("finish_reason") or self.reason

    def end(self) -> Iterator[Json]:
        if not self.reason:
            raise Failure("TRANSPORT", "the stream ended before its finish_reason")
        if self.reason not in FINISHES:
            code = "CONTENT_BLOCKED" if self.reason == "content_filter" else "SERVER"
            raise Failure(code, f"the provider stopped with {self.reason}")
        if not self.blocks and self.reason != "length":
            raise Failure("EMPTY_RESPONSE", "the provider answered with nothing")
        yield from ({"block_end": {"index": index}} for index in self.blocks.values())
        if self.usage:
            cached = (self.usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            fresh, output = self.usage.get("prompt_tokens", 0) - cached, self.usage.get("completion_tokens", 0)
            yield {"usage": {"input_tokens": fresh, "cache_read_tokens": cached, "output_tokens": output}}
        yield {"finish": {"reason": f"FINISH_REASON_{FINISHES[self.reason]}", "provider_reason": self.reason}}


def hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)  # Unlike close, this wakes a thread that is reading.


def attempt(base: SplitResult, call: Message, context: grpc.ServicerContext) -> Iterator[Message]:
    body, key = encode(call.request), call.credential.secret
    if not (key.isascii() and key.isprintable()):
        raise Failure("INVALID_CREDENTIAL", "the key cannot go in a header", origin="ORIGIN_PLUGIN")
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    with closing((HTTPSConnection if base.scheme == "https" else HTTPConnection)(base.netloc)) as http:
        http.connect()
        connection = http.sock
        if not context.add_callback(lambda: hang_up(connection)):
            return
        http.request("POST", f"{base.path.rstrip('/')}/chat/completions", body, headers)
        with http.getresponse() as response:
            yield pb.StreamResponse(chunks=[{"response_info": {"request_id": response.getheader("X-Request-Id")}}])
            if response.status != 200:
                text = response.read(1 << 20).decode(errors="replace")
                raise classify(text, response.status, response.getheader("Retry-After", ""))
            answer = Answer()
            for data in events(response):
                if data == "[DONE]":
                    break
                yield pb.StreamResponse(chunks=list(answer.read(data)) if data else [])
            yield pb.StreamResponse(chunks=list(answer.end()))


def is_base_url(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%:@-]*)?", value, re.ASCII))


class Adapter:
    def __init__(self) -> None:
        self.routes: dict[str, SplitResult] = {}

    def describe(self, _request: Message, _context: grpc.ServicerContext) -> Message:
        offer = {"route": NAME, "key_env": "PYTHON_CHAT_API_KEY", "default_model": "default", "base_url": BASE_URL}
        return pb.DescribeResponse(name=NAME, version="0.1.0", roles=[pb.PLUGIN_ROLE_ADAPTER], offers=[offer])

    def configure(self, request: Message, _context: grpc.ServicerContext) -> Message:
        return pb.ConfigureResponse(routes=[{"route": r.route, **self.add_route(r)} for r in request.routes])

    def add_route(self, route: Message) -> Json:
        settings = json.loads(route.settings_json or "{}")
        base = settings.pop("baseURL", BASE_URL)
        if settings:
            return {"problem": {"key": min(settings), "message": "unknown key; the only setting is baseURL"}}
        if not is_base_url(base):
            return {"problem": {"key": "baseURL", "message": "must be an http or https address with no user or query"}}
        self.routes[route.route] = urlsplit(base)
        return {"provider_retry_policy": {"max_retries": 3, "initial_delay_ms": 250}}

    def stream(self, call: Message, context: grpc.ServicerContext) -> Iterator[Message]:
        try:
            yield from attempt(self.routes[call.route], call, context)
            return
        except Failure as error:
            failure = error
        except (OSError, HTTPException) as error:
            failure = Failure("TRANSPORT", f"{type(error).__name__}: {error}")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            failure = Failure("MALFORMED_RESPONSE", f"an event does not parse: {error}")
        key = call.credential.secret
        message = failure.message.replace(key, "[redacted]") if key else failure.message
        reported = {"code": failure.code, "message": message[:2000], **failure.facts}
        yield pb.StreamResponse(chunks=[{"finish": {"reason": "FINISH_REASON_ERROR", "failure": reported}}])


if __name__ == "__main__":
    adapter = Adapter()
    serve(NAME, Describe=adapter.describe, Configure=adapter.configure, Stream=adapter.stream)
