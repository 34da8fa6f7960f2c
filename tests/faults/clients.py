"""The load: people at their terminals, who check all that tpctl tells them."""

import json
import random
import signal
import subprocess
import threading

from support import Instance, alive, pattern
from support.instance import Child, Outcome

from . import plan as plans
from .ledger import Ledger
from .plan import Plan

# Longer than tpctl's own 60 s, so that giving up and hanging can be told apart.
HANG_SECONDS = 75
LOST, TIMED_OUT = 123, 124


class Interrupted(Exception):
    """The client was killed or failed, so its errand cannot go on."""


class User:
    def __init__(self, instance: Instance, ledger: Ledger, name: str, may_lose: bool) -> None:
        self.instance = instance
        self.ledger = ledger
        self.name = name
        self.may_lose = may_lose
        self.chance = random.Random(name)
        self.client: Child | None = None
        self.commands = 0

    def work(self, until: threading.Event) -> None:
        errands = [self.run, self.wait, self.follow, self.map] * 3 + [
            self.cancel, self.time_out, self.feed, self.retry, self.depend]
        while not until.is_set():
            try:
                self.chance.choice(errands)()
            except Interrupted:
                pass

    def kill_client(self) -> bool:
        client = self.client
        if client is None or client.poll() is not None:
            return False
        client.kill()
        return True

    def ctl(self, *args: object, input: bytes = b"", mortal: bool = True) -> Outcome:
        """A client is not `mortal` where its job would never end without it."""
        self.commands += 1
        child = self.instance.spawn_ctl(*args, stdin=subprocess.PIPE)
        self.client = child if mortal else None
        try:
            child.communicate(input, timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            self.ledger.faults["hung"].append(str(args))
        outcome = self.instance.finish(child, code=None)
        if outcome.returncode == -signal.SIGKILL:
            raise Interrupted
        return outcome

    def expect(self, outcome: Outcome, code: int | None, stdout: bytes, stderr: bytes) -> None:
        if (outcome.returncode, outcome.stdout, outcome.stderr) == (code, stdout, stderr):
            return
        if not (self.may_lose and b"lost" in outcome.stderr and outcome.returncode == LOST):
            self.complain(outcome)

    def complain(self, outcome: Outcome) -> None:
        self.ledger.faults["wrong"].append(
            f"{outcome.args!r} exited with {outcome.returncode}, {len(outcome.stdout)} bytes and "
            f"{outcome.stderr[-300:]!r}")
        raise Interrupted

    def label(self) -> str:
        return f"<{self.name}.{self.commands}>"

    def any_plan(self) -> Plan:
        return self.ledger.offer(plans.varied(self.ledger.trace, self.label(), self.chance))

    def submit(self, plan: Plan, *options: object) -> int:
        outcome = self.ctl("submit", *options, "--", *plan.argv, mortal=not plan.stopped)
        if outcome.returncode or outcome.stderr:
            self.complain(outcome)
        job = self.ledger.accepted[plan] = int(outcome.stdout)
        return job

    def run(self) -> None:
        plan = self.any_plan()
        self.expect(self.ctl("run", "--", *plan.argv), plan.exit_code, plan.stdout, plan.stderr)
        self.ledger.accepted[plan] = None

    def wait(self) -> None:
        plan = self.any_plan()
        self.expect(self.ctl("await", self.submit(plan)), plan.exit_code, plan.stdout, plan.stderr)

    def feed(self) -> None:
        size = self.chance.randrange(500_000)
        plan = self.ledger.offer(plans.echoing(self.ledger.trace, self.label(), size))
        outcome = self.ctl("run", "-i", "--", *plan.argv, input=pattern(size), mortal=False)
        self.expect(outcome, 0, plan.stdout, b"")
        self.ledger.accepted[plan] = None

    def retry(self) -> None:
        plan = self.ledger.offer(plans.second_time_lucky(self.ledger.trace, self.label()))
        job = self.submit(plan, "--retries", 1, "--backoff", "20ms")
        self.expect(self.ctl("await", job), 0, plan.stdout, b"")

    def depend(self) -> None:
        first = self.submit(self.any_plan())
        plan = self.any_plan()
        second = self.submit(plan, "--after-any", first)
        self.expect(self.ctl("await", second), plan.exit_code, plan.stdout, plan.stderr)
        if not json.loads(self.ctl("status", "--json", first).stdout).get("ended"):
            self.ledger.faults["wrong"].append(f"job {second} ran before job {first} had ended")

    def follow(self) -> None:
        plan = self.any_plan()
        job = self.submit(plan)
        outcome = self.ctl("log", "-f", job)
        if self.may_lose and self.ctl("await", "-q", job).returncode == LOST:
            return
        self.expect(outcome, 0, plan.stdout, plan.stderr)

    def map(self) -> None:
        items = [f"{self.label()}{number}" for number in range(self.chance.randint(1, 150))]
        batch = [self.ledger.offer(plans.tiny(self.ledger.trace, item)) for item in items]
        own_pool = self.chance.choice([(), ("-j", 2)])
        outcome = self.ctl("map", *own_pool, "--", *plans.tiny(self.ledger.trace, "{}").argv,
                           input="\n".join(items).encode())
        self.expect(outcome, 0, "".join(items).encode(), b"")
        self.ledger.accepted.update(dict.fromkeys(batch))

    def cancel(self) -> None:
        job = self.submit(self.endless_plan("cancelled"))
        self.ctl("await", "--timeout", self.chance.randint(1, 200) / 1000, job, mortal=False)
        outcome = self.ctl("cancel", job, mortal=False)
        if outcome.returncode:
            self.complain(outcome)
        self.expect_gone(job)

    def time_out(self) -> None:
        job = self.submit(self.endless_plan("timed-out"), "--timeout", "150ms")
        outcome = self.ctl("await", job)
        self.expect(outcome, TIMED_OUT, b"", outcome.stderr)
        self.expect_gone(job)

    def endless_plan(self, stopped: str) -> Plan:
        return self.ledger.offer(plans.endless(self.ledger.trace, self.label(), stopped))

    def expect_gone(self, job: int) -> None:
        for pid, traced in zip(self.ledger.trace.pids(), self.ledger.trace.jobs()):
            if traced == job and alive(pid):
                self.ledger.faults["left alive"].append(f"process {pid} of job {job}")
