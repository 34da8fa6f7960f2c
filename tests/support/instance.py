"""One tpool instance with its own folders and a clean environment."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import Any, Sequence

from . import processes
from .gate import Gate, Trace
from .programs import program, words
from .rpc import Connection, Json
from .waiting import PATIENCE, wait_until

SANITIZER_REPORT = re.compile(rb"ERROR: \w+Sanitizer|: runtime error: ")
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)

Child = subprocess.Popen[bytes]
Outcome = subprocess.CompletedProcess[bytes]


class Instance:
    """`dir` is TPOOL_DIR, `home` is HOME, and `work` is where commands run.

    Arguments of commands may be text, bytes, numbers or paths. An `env` adds to the instance's own,
    and a value of None takes a variable out. Other keywords go to subprocess.Popen.
    """

    def __init__(self, root: Path, folder: str = "state") -> None:
        self.root = root
        self.dir = root / folder
        self.home = root / "home"
        self.work = root / "work"
        self.home.mkdir(parents=True)
        self.work.mkdir()
        self.socket = self.dir / "socket"
        self.config = self.dir / "tpoold.yaml"
        self.daemon: Child | None = None
        self.env = {
            "PATH": f"{program('tpctl').parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "LC_ALL": "C.UTF-8",
            "TPOOL_DIR": str(self.dir),
            "ASAN_OPTIONS": f"log_path={root}/sanitizer:abort_on_error=1",
            "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1:abort_on_error=1",
        }
        self._rpc: Connection | None = None
        self._children: list[Child] = []
        self._cleanup = contextlib.ExitStack()
        self._numbers = itertools.count(1)

    # The daemon

    def write_config(self, text: str | bytes) -> Path:
        self.dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.config.write_bytes(text.encode() if isinstance(text, str) else text)
        return self.config

    def start(self, *args: object, config: str | bytes | None = None,
              under: Sequence[object] = (), **options: Any) -> "Instance":
        """Starts tpoold and returns when it answers.

        `config` is the text of its config file, and `under` a command that ends by executing it.
        """
        if config is not None:
            self.write_config(config)
        wait_until(self._is_unlocked, "the last daemon's lock to be free")
        with open(self.root / "daemon.log", "ab") as log:
            daemon = self.spawn(*under, program("tpoold"), *args, stdout=log, stderr=log, **options)
        self.daemon = daemon
        self._rpc = None
        wait_until(lambda: daemon.poll() is not None or self.pid() == daemon.pid, "tpoold")
        assert daemon.returncode is None, f"tpoold exited with {daemon.returncode}:\n{self.log()}"
        self.call("daemon.info")
        return self

    def _is_unlocked(self) -> bool:
        """A worker that a killed daemon was just starting shares the lock until its exec."""
        try:
            with open(self.dir / "lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (FileNotFoundError, BlockingIOError) as error:
            return isinstance(error, FileNotFoundError)
        return True

    def pid(self) -> int | None:
        """Of the daemon that listens now, whoever started it."""
        try:
            with Connection(self.socket) as connection:
                return connection.peer_pid()
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    def stop(self, number: int = signal.SIGTERM) -> None:
        """Signals the daemon and waits until it has gone."""
        pid = self.pid()
        assert pid, "no daemon listens"
        processes.end(pid, number)
        self._rpc = None

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def restart(self, number: int = signal.SIGTERM) -> None:
        self.stop(number)
        self.start()

    def workers(self) -> list[int]:
        """The pids of this instance's living workers, as /proc has them."""
        return [pid for pid in processes.running("tpoold-worker")
                if processes.working_directory(pid) == self.dir]

    def log(self) -> str:
        """What its daemons, workers and sanitizers have written."""
        paths = [self.root / "daemon.log", self.dir / "tpoold.log", *self.root.glob("sanitizer.*")]
        return "".join(path.read_text(errors="replace") for path in paths if os.path.isfile(path))

    # Commands

    def spawn(self, *argv: object, env: dict[str, Any] | None = None, **options: Any) -> Child:
        """Starts any command in the background, by default with pipes for its output."""
        merged = {name: str(value) if isinstance(value, int) else value
                  for name, value in (self.env | (env or {})).items() if value is not None}
        defaults: dict[str, Any] = {
            "cwd": self.work, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE, "start_new_session": True}
        child: Child = subprocess.Popen(words(*argv), env=merged, **(defaults | options))
        self._children.append(child)
        return child

    def finish(self, child: Child, code: int | None = 0, input: bytes | None = None) -> Outcome:
        """Waits for a spawned command, which must exit with `code` unless that is None."""
        stdout, stderr = child.communicate(input, timeout=PATIENCE * 3)
        self._children.remove(child)
        told = f"{child.args!r} exited with {child.returncode}:\n" + (
            (stderr or b"")[-8000:].decode(errors="replace"))
        assert not SANITIZER_REPORT.search(stderr or b""), told
        assert -child.returncode not in CRASHES and code in (None, child.returncode), told
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def run(self, *argv: object, code: int | None = 0, input: str | bytes | None = None,
            **options: Any) -> Outcome:
        """Runs any command to its end. Its `stdout` and `stderr` are bytes."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        data = input.encode() if isinstance(input, str) else input
        return self.finish(self.spawn(*argv, **options), code, data)

    def sh(self, text: str, *args: object, **options: Any) -> Outcome:
        """Runs shell text, with tpctl on its PATH and `args` as $1 and so on."""
        return self.run("sh", "-c", text, "sh", *args, **options)

    def ctl(self, *args: object, **options: Any) -> Outcome:
        return self.run(program("tpctl"), *args, **options)

    def spawn_ctl(self, *args: object, **options: Any) -> Child:
        return self.spawn(program("tpctl"), *args, **options)

    def ctl_json(self, *args: object, **options: Any) -> list[Json]:
        """The objects that a verb prints. Pass --json among the arguments."""
        return [json.loads(line) for line in self.ctl(*args, **options).stdout.splitlines()]

    def submit(self, *args: object, **options: Any) -> int:
        """`tpctl submit ARGS`; returns the id."""
        return int(self.ctl("submit", *args, **options).stdout)

    # The socket

    def connect(self) -> Connection:
        return self._cleanup.enter_context(Connection(self.socket))

    @property
    def rpc(self) -> Connection:
        """A connection that is made anew after `start`, `stop` and `kill`."""
        self._rpc = self._rpc or self.connect()
        return self._rpc

    def call(self, method: str, /, **params: object) -> Json:
        return self.rpc.call(method, **params)

    def enqueue(self, argv: list[Any], **fields: object) -> int:
        """`job.submit`, which is quicker than tpctl; returns the id."""
        return int(self.call("job.submit", argv=argv, **fields)["id"])

    def job(self, job: int) -> Json:
        return self.call("job.get", id=job)

    def pool(self, name: str = "default") -> Json:
        return self.call("pool.get", name=name)

    def wait(self, job: int) -> Json:
        """The job once it has ended, with its output where that is small."""
        return self.call("job.await", id=job, output=True)

    def wait_state(self, job: int, state: str) -> None:
        wait_until(lambda: self.job(job)["state"] == state, f"job {job} to be {state}")

    # Seeing and holding jobs

    def trace(self) -> Trace:
        return Trace(self.root / f"trace-{next(self._numbers)}")

    def gate(self) -> Gate:
        gate = Gate(self.root / f"gate-{next(self._numbers)}")
        self._cleanup.callback(gate.release)
        return gate

    # Teardown

    def collect(self) -> None:
        """Takes the statuses of commands that have ended, before they are reaped as orphans."""
        for child in self._children:
            child.poll()

    def close(self) -> list[str]:
        """Once its processes have ended: returns the crashes and sanitizer reports."""
        self._cleanup.close()
        faults = [self.log()] if SANITIZER_REPORT.search(self.log().encode()) else []
        for child in self._children:
            unread = child.stderr.read() if child.stderr and not child.stderr.closed else b""
            if -child.wait() in CRASHES or SANITIZER_REPORT.search(unread):
                faults.append(f"{child.args!r} ended with {child.returncode}: {unread!r}")
            for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
                with contextlib.suppress(BrokenPipeError):
                    pipe.close()
        return faults
