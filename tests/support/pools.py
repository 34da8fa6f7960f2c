"""A pool under test, made in any of the three ways that a user has."""

import json

import pytest

from .gate import Gate
from .instance import Instance
from .rpc import Json
from .waiting import wait_until

every_way = pytest.mark.parametrize("way", ["protocol", "tpctl", "config"])


def flags(settings: dict[str, object]) -> list[str]:
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in settings.items()]


def config_text(**pools: dict[str, object]) -> str:
    lines = ["pools:"]
    for pool, settings in pools.items():
        lines.append(f"  {pool}:")
        lines += [f"    {name.replace('_', '-')}: {json.dumps(value)}"
                  for name, value in settings.items()]
    return "\n".join(lines) + "\n"


class Pool:
    """With the way "config" it takes the whole file; with "existing" it is only looked at."""

    def __init__(self, instance: Instance, way: str = "protocol", name: str = "p",
                 **settings: object) -> None:
        self.instance = instance
        self.name = name
        self.gates: dict[int, Gate] = {}
        if way == "protocol":
            self.call("create", **settings)
        elif way == "tpctl":
            instance.ctl("pool", "create", name, *flags(settings))
        elif way == "config":
            instance.write_config(config_text(**{name: settings}))
            instance.call("daemon.reload")

    def __getitem__(self, field: str) -> Json:
        return self.call("get")[field]

    def call(self, verb: str, **params: object) -> Json:
        return self.instance.call(f"pool.{verb}", name=self.name, **params)

    def enqueue(self, argv: list[str], **fields: object) -> int:
        return self.instance.enqueue(argv, pool=self.name, **fields)

    def held(self, *then: object, **fields: object) -> int:
        """Submits a job that runs until `finish`, and then does further steps."""
        gate = self.instance.gate()
        job = self.enqueue(gate.command(*then), **fields)
        self.gates[job] = gate
        return job

    def fill(self, count: int) -> list[int]:
        return [self.held() for _ in range(count)]

    def finish(self, *jobs: int) -> None:
        for job in jobs:
            self.gates[job].release()
        for job in jobs:
            self.instance.wait(job)

    def expect(self, **wanted: list[int]) -> None:
        """Waits for the `running` to have begun; then each job must be in its keyword's state."""
        for job in wanted.get("running", []):
            self.gates[job].wait_arrived()
            self.instance.wait_state(job, "running")
        states = {job: state for state, jobs in wanted.items() for job in jobs}
        seen = {job: self.instance.job(job)["state"] for job in states}
        assert seen == states, f"{seen} is not {states}"
        assert not any(self.gates[job].pids() for job in wanted.get("queued", []))

    def refusal(self) -> str:
        """The kind of error that a submit gets."""
        return self.instance.rpc.error("job.submit", argv=["true"], pool=self.name).kind

    def wait_for(self, field: str, value: object) -> None:
        wait_until(lambda: self[field] == value, f"{field} of pool {self.name} to be {value}")

    def worker_pids(self) -> list[int]:
        return [worker["pid"] for worker in self["worker_list"]]
