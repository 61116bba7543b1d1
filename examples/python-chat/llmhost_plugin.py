"""What every llmhost plugin in Python needs: the messages, the handshake, health and shutdown."""

import importlib
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import grpc
from grpc_tools import protoc

MAX_MESSAGE_BYTES = 128 << 20

# The message classes exist only at run time, so a type checker cannot know their fields.
Message = Any


def load(name: str) -> Any:
    """Compile proto/NAME.proto and import it."""
    source = (Path(__file__).resolve().parent / "proto" / f"{name}.proto").read_text("utf-8")
    # An optional field is short for a oneof of one field, which old compilers understand too.
    source = re.sub(r"(?m)^\s*optional (\w+ (\w+) = \d+;)", r"oneof _\2 { \1 }", source)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{name}.proto").write_text(source, "utf-8")
        if protoc.main(["protoc", f"-I{folder}", f"--python_out={folder}", f"{name}.proto"]):
            sys.exit(f"proto/{name}.proto does not compile")
        sys.path.insert(0, folder)
        try:
            return importlib.import_module(f"{name}_pb2")
        finally:
            sys.path.remove(folder)


pb = load("plugin")
health = load("health")


def service(module: Any, name: str, **methods: Callable[..., Message | Iterator[Message]]) -> Any:
    """Bind functions to a service's methods. The other methods answer UNIMPLEMENTED."""
    described = module.DESCRIPTOR.services_by_name[name]
    handlers = {}
    for method, function in methods.items():
        streams = method in ("Stream", "Login")
        bind = grpc.unary_stream_rpc_method_handler if streams else grpc.unary_unary_rpc_method_handler
        request = getattr(module, described.methods_by_name[method].input_type.name)
        handlers[method] = bind(function, request.FromString, lambda reply: reply.SerializeToString())
    return grpc.method_handlers_generic_handler(described.full_name, handlers)


def serve(name: str, **methods: Callable[..., Message | Iterator[Message]]) -> NoReturn:
    """Serve these methods of PluginService until standard input ends."""
    server = grpc.server(
        # A stream holds a thread. With a bound, health checks would queue behind streams.
        ThreadPoolExecutor(max_workers=sys.maxsize),
        handlers=[
            service(pb, "PluginService", **methods),
            service(health, "Health", Check=lambda *_: health.HealthCheckResponse(status="SERVING")),
        ],
        options=[("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)],
    )
    folder = Path(os.environ.get("PLUGIN_UNIX_SOCKET_DIR") or tempfile.mkdtemp())
    socket = folder / "plugin.sock"
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        handshake = f"1|1|unix|{socket}|grpc"
        print(handshake, flush=True)
        if os.environ.get("LLMHOST_PLUGIN") != "llmhost":
            print(f"To use this process, start llmhost with LLMHOST_ATTACH='{name}={handshake}'", file=sys.stderr)
        sys.stdin.buffer.read()
        # A host that dies both ends the input and sends this signal.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        socket.unlink()
        folder.rmdir()
    os._exit(0)  # A plain exit would wait for the streams' threads.
