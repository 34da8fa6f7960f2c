"""What calls and jobs give back."""

import base64
import functools
import os
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def to_wire(value: Any) -> Any:
    """Paths, bytes and text that is not UTF-8 take the protocol's form for bytes."""
    if isinstance(value, (str, bytes, os.PathLike)):
        data = os.fsencode(value)
        try:
            return data.decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(data).decode()}
    if isinstance(value, (list, tuple)):
        return [to_wire(item) for item in value]
    return value


def from_wire(value: str | Json) -> bytes:
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


class Error(Exception):
    """A call failed. `kind` is the protocol's word for the cause, or "no-daemon"."""

    def __init__(self, message: str, kind: str = "no-daemon") -> None:
        super().__init__(message)
        self.kind = kind


class Job:
    """A job that has ended. `fields` has all that the protocol tells of it."""

    def __init__(self, fields: Json, call: Callable[..., Json]) -> None:
        self.fields = fields
        self.id: int = fields["id"]
        self.state: str = fields["state"]
        self.exit_code: int | None = fields.get("exit_code")
        self.signal: int | None = fields.get("signal")
        self.reason = os.fsdecode(from_wire(fields.get("reason") or ""))
        self._call = call

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.state}>"

    def __getstate__(self) -> Json:
        """A copy has no connection, so it takes the output along."""
        return vars(self) | {"stdout": self.stdout, "stderr": self.stderr, "_call": None}

    @functools.cached_property
    def stdout(self) -> bytes:
        return self._read("stdout")

    @functools.cached_property
    def stderr(self) -> bytes:
        return self._read("stderr")

    def _read(self, stream: str) -> bytes:
        data = bytearray(from_wire(self.fields.get(stream, "")))
        while len(data) < self.fields.get(f"{stream}_size", 0):
            answer = self._call("job.output", id=self.id, **{stream: len(data)})
            if not (piece := from_wire(answer[stream]["data"])):
                raise Error(f"the {stream} of job {self.id} is cut short on disk", "system")
            data += piece
        return bytes(data)


class JobError(Exception):
    """A job ended without success."""

    def __init__(self, job: Job) -> None:
        super().__init__(f"job {job.id} {job.state}: {job.reason}")
        self.job = job

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.job,), vars(self)
