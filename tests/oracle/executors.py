"""The two sides of the comparison."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import Connection, Gate, Instance, RpcError, wait_until

from .script import State, Step

COUNTERS = ("state", "workers", "active", "queued", "largest", "completed", "rejected")


class Jdk:
    """One JVM for any number of scripts."""

    def __init__(self, instance: Instance) -> None:
        self.java = instance.spawn(
            "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
            Path(__file__).with_name("Oracle.java"), stdin=subprocess.PIPE, stderr=None)

    def do(self, step: Step) -> State:
        assert self.java.stdin and self.java.stdout
        self.java.stdin.write(" ".join(map(str, step)).encode() + b"\n")
        self.java.stdin.flush()
        line = self.java.stdout.readline()
        assert line, f"the JVM ended at {step}"
        return dict(json.loads(line))


@dataclass
class Job:
    gate: Gate
    # A caller-runs job holds up its connection's next submit, as it holds up a calling thread.
    caller: Connection | None = None
    id: int = 0
    state: str = "rejected"


class Tpool:
    """One pool of a real daemon. Its jobs are real processes, each held at a gate of its own."""

    def __init__(self, instance: Instance, name: str, **other_settings: object) -> None:
        self.instance = instance
        self.name = name
        self.other_settings = other_settings
        self.jobs: list[Job] = []
        self.submitter = instance.connect()

    def do(self, step: Step) -> State:
        getattr(self, step[0])(*step[1:])
        return wait_until(self._settled, f"pool {self.name} to settle after {step}")

    def close(self) -> None:
        for job in self.jobs:
            job.gate.release()
            if job.caller:
                job.caller.close()
        self.submitter.close()

    def create(self, core: int, most: int, keep_alive: int, queue: int | str, policy: str) -> None:
        settings = {"core": core, "max": most, "keep_alive": keep_alive, "queue": queue,
                    "on_full": policy}
        self._call("pool.create", **(settings | self.other_settings))

    def submit(self, priority: int) -> None:
        job = Job(self.instance.gate())
        self.jobs.append(job)
        try:
            reply = self.submitter.call("job.submit", argv=job.gate.command(), pool=self.name,
                                        priority=priority)
        except RpcError as error:
            assert error.kind in ("full", "shut-down"), error
            return
        job.id, job.state = reply["id"], "queued"
        if reply.get("caller_runs"):
            job.caller, self.submitter = self.submitter, self.instance.connect()

    def finish(self, number: int) -> None:
        self.jobs[number].gate.release()
        self.instance.wait(self.jobs[number].id)

    def cancel(self, number: int) -> None:
        self.instance.call("job.cancel", ids=[self.jobs[number].id])

    def cancel_if_queued(self, number: int) -> None:
        self.instance.call("job.cancel", ids=[self.jobs[number].id], if_queued=True)

    def resize(self, core: int, most: int) -> None:
        self._call("pool.set", core=core, max=most)

    def prestart(self) -> None:
        self._call("pool.prestart")

    def prestart_one(self) -> None:
        self._call("pool.prestart", one=True)

    def shutdown(self) -> None:
        self._call("pool.shutdown")

    def shutdown_now(self) -> None:
        self._call("pool.shutdown", now=True)
        self._call("pool.await")

    def _call(self, method: str, **params: object) -> None:
        self.instance.call(method, name=self.name, **params)

    def _settled(self) -> State:
        """Empty while the daemon is between two states. What the JDK did plays no part in this."""
        rpc = self.instance.rpc
        unfinished = [job for job in self.jobs if job.state in ("queued", "running")]
        calls = [rpc.send("job.get", id=job.id) for job in unfinished]
        pool = rpc.call("pool.get", name=self.name)
        for job, call in zip(unfinished, calls):
            job.state = rpc.result(call)["state"]
        running = [job for job in self.jobs if job.state == "running"]
        begun = [number for number, job in enumerate(self.jobs) if job.gate.pids()]
        if (any(self.jobs.index(job) not in begun for job in running)
                or pool["active"] != sum(not job.caller for job in running)
                or (pool["state"] not in ("running", "terminated") and not running)):
            return {}
        states = ["caller-runs" if job.caller and job in running else job.state
                  for job in self.jobs]
        return {"jobs": states, "begun": begun} | {name: pool[name] for name in COUNTERS}
