"""A raw JSON-RPC connection, which shares no code with libtpool."""

import base64
import json
import os
import re
import socket
import struct
from pathlib import Path
from typing import Any

from .waiting import PATIENCE

Json = Any


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error)
        self.code: int = error["code"]
        self.message: str = error["message"]
        self.data: Json = error["data"]
        self.kind: str = self.data["kind"]


def to_wire(value: object) -> Json:
    """Parameters may hold bytes, paths, traces and text from os.fsdecode as they are."""
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, dict):
        return {key: to_wire(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_wire(item) for item in value]
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    text = str(value)
    return to_wire(os.fsencode(text)) if re.search("[\udc80-\udcff]", text) else text


def from_wire(value: Json) -> bytes:
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


def id_list(id_set: Json) -> list[int]:
    """The ids of an id set, with its pairs spelled out."""
    pairs = [part if isinstance(part, list) else [part, part] for part in id_set]
    return [job for first, last in pairs for job in range(first, last + 1)]


class Connection:
    """`call` waits for its answer. To pipeline, `send` several and ask for each `result`."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        # Going through the open folder lifts the limit on an address's length.
        folder = os.open(path.parent, os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{folder}/{path.name}")
        except OSError:
            self.socket.close()
            raise
        finally:
            os.close(folder)
        self.socket.settimeout(PATIENCE)
        self._lines = self.socket.makefile("rb")
        self._last_id = 0
        self._replies: dict[Json, Json] = {}
        self._events: list[Json] = []

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._lines.close()
        self.socket.close()

    def peer_pid(self) -> int:
        credentials = self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("3i", credentials)[0])

    def send_raw(self, data: bytes) -> None:
        self.socket.sendall(data)

    def send(self, method: str, /, **params: object) -> int:
        """Returns the call's id."""
        self._last_id += 1
        call = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.send_raw(json.dumps(to_wire(call)).encode() + b"\n")
        return self._last_id

    def receive(self) -> Json:
        """The next message on the wire, or None at its end."""
        line = self._lines.readline()
        return json.loads(line) if line else None

    def result(self, call: int) -> Json:
        """Raises RpcError for an error reply."""
        while call not in self._replies:
            self._sort_next()
        reply = self._replies.pop(call)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def call(self, method: str, /, **params: object) -> Json:
        return self.result(self.send(method, **params))

    def error(self, method: str, /, **params: object) -> RpcError:
        """Makes a call that must fail."""
        try:
            result = self.call(method, **params)
        except RpcError as error:
            return error
        raise AssertionError(f"{method} of {params} succeeded with {result}")

    def answered(self, call: int) -> bool:
        """Whether the answer has come by the end of a further round trip."""
        self.call("daemon.info")
        return call in self._replies

    def event(self) -> Json:
        """The parameters of the next notification."""
        while not self._events:
            self._sort_next()
        return self._events.pop(0)

    def _sort_next(self) -> None:
        message = self.receive()
        if message is None:
            raise ConnectionError("the daemon closed the connection")
        if "method" in message:
            self._events.append(message["params"])
        elif message["id"] is None:
            raise RpcError(message["error"])
        else:
            self._replies[message["id"]] = message
