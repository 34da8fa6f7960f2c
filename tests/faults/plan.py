"""Jobs whose outcome is known before they run. No two have the same command."""

import random
from dataclasses import dataclass

from support import job_command, pattern

# Runs the first five arguments, sleeps, and runs the others.
PAUSE_BETWEEN = '"$1" "$2" "$3" "$4" "$5"; sleep "$6"; shift 6; exec "$@"'


@dataclass(frozen=True)
class Plan:
    argv: tuple[str, ...]
    label: str
    filling: int = 0
    stderr: bytes = b""
    exit_code: int | None = 0
    # How one that never ends by itself is stopped: "cancelled" or "timed-out".
    stopped: str | None = None
    most_runs: int = 1

    @property
    def stdout(self) -> bytes:
        return self.label.encode() + pattern(self.filling)

    @property
    def state(self) -> str:
        return self.stopped or ("failed" if self.exit_code else "succeeded")


def tiny(trace: object, label: str) -> Plan:
    return Plan(tuple(job_command("trace", trace, "out", label)), label)


def paused(trace: object, label: str, seconds: float, *then: object) -> tuple[str, ...]:
    return ("sh", "-c", PAUSE_BETWEEN, "sh", *tiny(trace, label).argv, f"{seconds:.3f}",
            *job_command(*then))


def endless(trace: object, label: str, stopped: str) -> Plan:
    """Its second process leaves the session, and the trace has that one's pid."""
    script = 'setsid sh -c \'echo $$ $TPOOL_JOB_ID >>"$0"; exec sleep 1000\' "$1" & wait'
    return Plan(("sh", "-c", script, label, str(trace)), "", exit_code=None, stopped=stopped)


def echoing(trace: object, label: str, filling: int) -> Plan:
    """To be fed the filling."""
    return Plan(("sh", "-c", '"$@"; exec cat', "sh", *tiny(trace, label).argv), label, filling)


def second_time_lucky(trace: object, label: str) -> Plan:
    script = '"$@"; sleep 0.05; test "$TPOOL_ATTEMPT" = 2'
    return Plan(("sh", "-c", script, "sh", *tiny(trace, label).argv), label, most_runs=2)


def varied(trace: object, label: str, chance: random.Random) -> Plan:
    """The sizes lie on both sides of where output moves from the store into a file."""
    filling = chance.choice([0, 0, 100, 20_000, 32_768 - len(label), 32_768, 300_000])
    exit_code = chance.choice([0, 0, 0, 3, 77])
    rest = ("fill-out", filling, "err", label, "exit", exit_code)
    argv = (paused(trace, label, chance.uniform(0, 0.3), *rest) if chance.random() < 0.4
            else (*tiny(trace, label).argv, *map(str, rest)))
    return Plan(argv, label, filling, label.encode(), exit_code)
