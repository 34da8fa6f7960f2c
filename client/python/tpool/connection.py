"""JSON-RPC calls that outlive a restart of the daemon."""

import contextlib
import itertools
import json
import os
import socket
import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

from .address import Address
from .results import Error, Json, to_wire

PATIENCE_SECONDS = 60
MESSAGE_LIMIT = 16 << 20
SUBMITS = ("job.submit", "job.submit_many", "job.retry")
UNREPEATABLE = ("job.signal", "daemon.shutdown")


class Call(NamedTuple):
    line: bytes
    answer: Future[Json]
    repeatable: bool


def encode(method: str, params: Json, **envelope: int) -> bytes:
    message: Json = {"jsonrpc": "2.0", **envelope, "method": method, "params": params}
    return json.dumps(message, ensure_ascii=False, allow_nan=False).encode() + b"\n"


class Connection:
    """It connects at the first call, and again after `close`."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._token = os.urandom(16).hex()
        self._numbers = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._link: socket.socket | None = None
        self._sending = threading.Lock()
        self._pid = os.getpid()

    def start(self, method: str, params: Json) -> Future[Json]:
        if os.getpid() != self._pid:
            raise Error("a Client cannot be used after a fork; make a new one", "conflict")
        number = next(self._numbers)
        if method in SUBMITS:
            params = {"token": self._token, "sequence": number} | params
        call = Call(encode(method, params, id=number), Future(), method not in UNREPEATABLE)
        if len(call.line) > MESSAGE_LIMIT:
            raise Error("the call is larger than 16 MiB, the limit of a message", "limit")
        with self._sending:
            if not self._link:
                self._connect(first=True)
            self._calls[number] = call
            self._send(call.line)
        return call.answer

    def close(self) -> None:
        with self._sending:
            link, self._link = self._link, None
            if link:
                with contextlib.suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)
            self._fail(list(self._calls), Error("the client was closed"))

    def _send(self, line: bytes) -> None:
        """A failure means that the daemon has gone, which the reader finds out."""
        assert self._link
        with contextlib.suppress(OSError):
            self._link.sendall(line, socket.MSG_NOSIGNAL)

    def _dial(self, first: bool) -> socket.socket:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                return self._address.dial()
            except (FileNotFoundError, ConnectionRefusedError) as error:
                # A daemon that left in order took its socket along, and was meant to be gone.
                if first:
                    self._address.start_daemon()
                elif isinstance(error, ConnectionRefusedError):
                    with contextlib.suppress(Error):
                        self._address.start_daemon()
            except OSError as error:
                raise Error(f"cannot connect to {self._address.path}: {error.strerror}") from None
            time.sleep(0.02)
        raise Error(f"no daemon has come to {self._address.path} in {PATIENCE_SECONDS} s")

    def _connect(self, first: bool) -> None:
        self._link = self._dial(first)
        threading.Thread(target=self._read, args=[self._link], name="tpool", daemon=True).start()
        if mark := os.environ.get("TPOOL_JOB_MARK"):
            self._send(encode("client.hello", {"mark": to_wire(mark)}))

    def _read(self, link: socket.socket) -> None:
        with link:
            with contextlib.suppress(OSError), link.makefile("rb") as lines:
                for line in lines:
                    if line.endswith(b"\n"):
                        self._deliver(json.loads(line))
            with self._sending:
                if self._link is link:
                    self._link = None
                    self._resume()

    def _deliver(self, message: Json) -> None:
        error = message.get("error")
        failure = error and Error(error["message"], error["data"]["kind"])
        if failure and message["id"] is None:
            # The daemon could not tell which call it refuses, so none can count on an answer.
            self._fail(list(self._calls), failure)
        elif failure:
            self._fail([message["id"]], failure)
        elif call := self._calls.pop(message.get("id", 0), None):
            call.answer.set_result(message["result"])

    def _resume(self) -> None:
        calls = self._calls.copy()
        self._fail([number for number, call in calls.items() if not call.repeatable],
                   Error("lost the daemon in a call that cannot be repeated"))
        try:
            if self._calls:
                self._connect(first=False)
            for call in list(self._calls.values()):
                self._send(call.line)
        except Error as error:
            self._fail(list(self._calls), error)

    def _fail(self, numbers: list[int], error: Error) -> None:
        for number in numbers:
            if call := self._calls.pop(number, None):
                call.answer.set_exception(error)
