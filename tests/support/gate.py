"""Files through which a test sees and holds its jobs, without asking the daemon."""

import fcntl
from pathlib import Path

from .programs import job_command
from .waiting import wait_until


class Trace:
    """Each job that does the step `trace PATH` leaves a line here."""

    step = "trace"

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def __str__(self) -> str:
        return str(self.path)

    def command(self, *then: object) -> list[str]:
        """The argv of a job that comes by here and then does further steps."""
        return job_command(self.step, self.path, *then)

    def pids(self) -> list[int]:
        return self._column(0)

    def jobs(self) -> list[int]:
        """Job ids in order of arrival, one for each run."""
        return self._column(1)

    def wait_arrived(self, count: int = 1) -> list[int]:
        """Returns the pids once there are at least `count`."""
        wait_until(lambda: len(self.pids()) >= count, f"{count} to arrive at {self.path.name}")
        return self.pids()

    def _column(self, index: int) -> list[int]:
        return [int(line.split()[index]) for line in self.path.read_text().split("\n")[:-1]]


class Gate(Trace):
    """A trace at which any number of jobs wait until `release`; later ones pass straight on."""

    step = "gate"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._lock = path.open("r+b")
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def release(self) -> None:
        self._lock.close()
