"""What clients asked for and were told, and the audit of a daemon and of the jobs' own trace."""

import collections
from typing import Iterator

from support import Connection, RpcError, Trace, from_wire
from support.rpc import Json

from .plan import Plan

KINDS = ("missing", "run twice", "wrong", "hung", "left alive")


def stored_jobs(rpc: Connection) -> Iterator[Json]:
    page = rpc.call("job.list")
    yield from page["jobs"]
    while page["cursor"] is not None:
        page = rpc.call("job.list", cursor=page["cursor"])
        yield from page["jobs"]


def output_of(rpc: Connection, job: Json, stream: str) -> bytes:
    """`job` is the result of an await with output."""
    data = from_wire(job.get(stream, ""))
    while len(data) < (job.get(f"{stream}_size") or 0):
        try:
            piece = rpc.call("job.output", id=job["id"], **{stream: len(data)})[stream]["data"]
        except RpcError as error:
            return data + error.message.encode()
        assert piece, f"job {job['id']} has less {stream} than it says"
        data += from_wire(piece)
    return data


class Ledger:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.offered: dict[tuple[str, ...], Plan] = {}
        # The id, where the client learned it.
        self.accepted: dict[Plan, int | None] = {}
        self.reported: dict[int, str] = {}
        self.lost: set[int] = set()
        self.faults: dict[str, list[str]] = {kind: [] for kind in KINDS}

    def offer(self, plan: Plan) -> Plan:
        self.offered[plan.argv] = plan
        return plan

    def found(self) -> dict[str, list[str]]:
        return {kind: faults[:5] for kind, faults in self.faults.items() if faults}

    def summary(self) -> str:
        counts = ", ".join(f"{len(faults)} {kind}" for kind, faults in self.faults.items())
        return f"{len(self.accepted)} jobs accepted: {counts}, {len(self.lost)} lost"

    def audit(self, rpc: Connection) -> set[int]:
        """Waits for all jobs to end. Returns those that ran to their end."""
        ids = collections.defaultdict(list)
        for job in list(stored_jobs(rpc)):
            ids[self.offered[tuple(job["argv"])]].append(job["id"])
        for plan, told in self.accepted.items():
            if plan not in ids or told not in (None, *ids[plan]):
                self.faults["missing"].append(f"job {told}: {plan.argv}")
        for plan, same in ids.items():
            if len(same) > 1:
                self.faults["run twice"].append(f"one submit made the jobs {same}")
            self._audit_result(rpc, plan, rpc.call("job.await", id=same[0], output=True))
        plans = {same[0]: plan for plan, same in ids.items()}
        for job, runs in collections.Counter(self.trace.jobs()).items():
            if runs > (plans[job].most_runs if job in plans else 1):
                self.faults["run twice"].append(f"job {job} ran {runs} times")
        return {job for job, plan in plans.items() if job not in self.lost and not plan.stopped}

    def _audit_result(self, rpc: Connection, plan: Plan, job: Json) -> None:
        stdout, stderr = output_of(rpc, job, "stdout"), output_of(rpc, job, "stderr")
        if job["state"] == "lost":
            self.lost.add(job["id"])
            right = plan.stdout.startswith(stdout) and plan.stderr.startswith(stderr)
        else:
            right = (job["state"], stdout, stderr) == (plan.state, plan.stdout, plan.stderr) and (
                plan.exit_code in (None, job["exit_code"]))
        if not right or self.reported.get(job["id"], job["state"]) != job["state"]:
            self.faults["wrong"].append(
                f"job {job['id']} is {job['state']} ({job['reason']}) with {len(stdout)} bytes, "
                f"was reported as {self.reported.get(job['id'])}, and had {plan}")
