"""Seeded scripts: a pool's settings, then steps that each make sense in the state before them."""

import random
from typing import Any, Iterator, Protocol

Step = tuple[Any, ...]
# `jobs` has a state for each submit, `begun` the numbers of those that ever ran; the rest are the
# pool's state and counters.
State = dict[str, Any]

STEPS = 30
# In seconds. No script lasts this long, so no outcome depends on timing.
FOREVER = 3600
WEIGHTS = {"submit": 50, "finish": 26, "cancel": 6, "cancel_if_queued": 4, "resize": 9,
           "prestart": 1, "prestart_one": 1.5, "shutdown": 1.5, "shutdown_now": 1}


class Executor(Protocol):
    def do(self, step: Step) -> State:
        """Returns the state once nothing more happens by itself."""


def jobs_in(state: State, *wanted: str) -> list[int]:
    return [number for number, job in enumerate(state["jobs"]) if job in wanted]


class Script:
    def __init__(self, seed: int, leader: Executor) -> None:
        self.random = random.Random(seed)
        self.leader = leader
        self.queue = self.random.choice(["unbounded", 0, 1, 2, 3])
        self.state: State = {}

    def play(self) -> Iterator[tuple[Step, State]]:
        """Each step with the leader's state after it. The last leaves the pool terminated."""
        for step in self._steps():
            self.state = self.leader.do(step)
            yield step, self.state

    def _steps(self) -> Iterator[Step]:
        policies = ["abort", "discard", "caller-runs"] + ["discard-oldest"] * (self.queue != 0)
        keep_alive = self.random.choice([0, FOREVER])
        yield "create", *self._sizes(), keep_alive, self.queue, self.random.choice(policies)
        for verb in self.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            yield from self._step(verb)
            if self.state["state"] == "terminated":
                yield "submit", 0
                return
        yield from self._step("shutdown")
        while jobs_in(self.state, "running"):
            yield from self._step("finish")

    def _sizes(self) -> tuple[int, int]:
        most = self.random.randint(1, 4)
        return self.random.randint(0, most), most

    def _step(self, verb: str) -> Iterator[Step]:
        running = jobs_in(self.state, "running", "caller-runs")
        if verb == "submit":
            yield verb, self.random.randint(-1, 1) if self.queue == "unbounded" else 0
        elif verb.startswith("shutdown"):
            yield from (("finish", job) for job in jobs_in(self.state, "caller-runs"))
            yield (verb,)
        elif verb == "finish" or verb.startswith("cancel"):
            if jobs := running + jobs_in(self.state, "queued") * (verb != "finish"):
                yield verb, self.random.choice(jobs)
        elif self.state["state"] == "running":
            yield (verb, *self._sizes()) if verb == "resize" else (verb,)
