"""Jobs as futures of concurrent.futures."""

import functools
import os
import queue
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from .address import Address
from .connection import Connection
from .results import Job, JobError, Json, to_wire

Word = str | bytes | os.PathLike[str]


def current_umask() -> int:
    """os.umask can read it only by changing it, under the feet of other threads."""
    with open("/proc/self/status", "rb") as status:
        return int(status.read().partition(b"\nUmask:")[2].split()[0], 8)


def variables(mapping: Mapping[Any, Any]) -> list[Any]:
    return [to_wire(os.fsencode(name) + b"=" + os.fsencode(value))
            for name, value in mapping.items()]


@functools.lru_cache(maxsize=1)
def own_variables(items: tuple[tuple[bytes, bytes], ...]) -> list[Any]:
    return variables(dict(items))


def describe(argv: Sequence[Word], options: Json) -> Json:
    if isinstance(argv, (str, bytes)):
        raise TypeError("argv is a list of words; for shell text give ['sh', '-c', text]")
    given = {name: value for name, value in options.items() if value is not None}
    job: Json = {"argv": list(argv), "cwd": ".", "env": os.environb, "umask": current_umask()}
    job |= given
    for name, value in job.items():
        if value is os.environb:
            # The table behind it is read ten times as fast.
            job[name] = own_variables(tuple(vars(value)["_data"].items()))
        elif name in ("env", "set_env") and isinstance(value, Mapping):
            job[name] = variables(value)
        elif name in ("after", "after_any"):
            items = value if isinstance(value, (list, tuple, set)) else [value]
            job[name] = [getattr(item, "id", item) for item in items]
        elif name in ("cwd", "stdin"):
            job[name] = to_wire(os.path.abspath(value))
        elif name != "data":
            job[name] = to_wire(value)
    return job


class JobFuture(Future[Job]):
    """The future of the stored job `id`."""

    def __init__(self, client: "Client", id: int, check: bool, awaited: Future[Json]) -> None:
        super().__init__()
        self.id = id
        self._client = client
        self._check = check
        self._awaited = awaited
        self._resolving = threading.RLock()
        self._resolved = False

    def cancel(self) -> bool:
        """As with any executor, this cancels only a job that has not started."""
        if self.done():
            return self.cancelled()
        changed = self._client.call("job.cancel", ids=[self.id], if_queued=True)["changed"]
        return bool(changed) and super().cancel()

    def kill(self) -> None:
        """Cancels the job in any state, and returns when its processes are gone and it is done."""
        self._client.call("job.cancel", ids=[self.id])
        # Not by waiting for the resolving thread, which may be the caller.
        if not self.done():
            self._resolve()

    def running(self) -> bool:
        return not self.done() and self._client.call("job.get", id=self.id)["state"] == "running"

    def _resolve(self) -> None:
        """Waits for the daemon's answer. Only the first call does anything with it."""
        self._awaited.exception()
        with self._resolving:
            if not self._resolved:
                self._resolved = True
                self._take(self._awaited)

    def _take(self, answer: Future[Json]) -> None:
        job = None if answer.exception() else Job(answer.result(), self._client.call)
        if job and job.state == "cancelled":
            super().cancel()
        if not self.set_running_or_notify_cancel():
            return
        if not job:
            self.set_exception(answer.exception())
        elif self._check and job.state != "succeeded":
            self.set_exception(JobError(job))
        else:
            self.set_result(job)


class Client:
    """For any number of threads. `directory` is an instance folder, by default that of tpctl."""

    def __init__(self, directory: str | os.PathLike[str] | None = None) -> None:
        self._connection = Connection(Address(directory))
        self._lock = threading.Condition()
        self._unresolved: set[JobFuture] = set()
        self._answers: queue.SimpleQueue[JobFuture] = queue.SimpleQueue()

    def call(self, method: str, /, **params: Any) -> Json:
        """Calls any method of the protocol and waits for its result."""
        return self._connection.start(method, params).result()

    def submit(self, argv: Sequence[Word], *, check: bool = True, **options: Any) -> JobFuture:
        """Returns once the job is stored. `options` are the fields of job.submit.

        With `check`, a job that does not succeed gives its future a JobError.
        """
        return self.future(self.call("job.submit", **describe(argv, options))["id"], check=check)

    def future(self, id: int, *, check: bool = True) -> JobFuture:
        """The future of any job, whoever submitted it."""
        awaited = self._connection.start("job.await", {"id": id, "output": True})
        future = JobFuture(self, id, check, awaited)
        with self._lock:
            if not self._unresolved:
                threading.Thread(target=self._resolve, name="tpool-futures", daemon=True).start()
            self._unresolved.add(future)
        awaited.add_done_callback(lambda _: self._answers.put(future))
        return future

    def _resolve(self) -> None:
        """Has a thread of its own, so that a future's callback can call the daemon."""
        while True:
            future = self._answers.get()
            future._resolve()
            with self._lock:
                self._unresolved.remove(future)
                if not self._unresolved:
                    self._lock.notify_all()
                    return

    def close(self) -> None:
        """Jobs go on; their unresolved futures fail."""
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """Waits for the jobs and their callbacks, unless an exception is on its way."""
        try:
            if not failure:
                with self._lock:
                    self._lock.wait_for(lambda: not self._unresolved)
        finally:
            self.close()
