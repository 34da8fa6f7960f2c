"""kill -9 at random moments under load. `./dev faults` makes these long."""

import os
import signal

from support import Trace, job_command, processes

from .ledger import Ledger
from .plan import Plan
from .storm import Storm

KILLS = int(os.environ.get("TPOOL_FAULT_KILLS", 40))
SEED = int(os.environ.get("TPOOL_FAULT_SEED", 1))


def test_killing_the_daemon_loses_nothing(instance, capsys):
    storm = Storm(instance, SEED)
    storm.blow(KILLS)
    with capsys.disabled():
        print(f"\nseed {SEED}: {storm.summary()}")
    assert not storm.ledger.found()
    assert storm.ledger.accepted and not storm.ledger.lost


def test_killing_a_worker_loses_at_most_its_job(instance, capsys):
    storm = Storm(instance, SEED, kills_all=True)
    storm.blow(KILLS // 2)
    with capsys.disabled():
        print(f"\nseed {SEED}: {storm.summary()}")
    assert not storm.ledger.found()
    assert storm.ledger.accepted and len(storm.ledger.lost) <= storm.kills["workers"]


def test_the_audit_notices_broken_promises(tpool):
    gate = tpool.gate()
    ledger = Ledger(Trace(gate.path))

    def accept(*steps, **outcome):
        plan = ledger.offer(Plan(tuple(steps), "", **outcome))
        ledger.accepted[plan] = tpool.enqueue(list(steps))
        return ledger.accepted[plan]

    deleted = accept("true")
    cut_short = accept(*job_command("fill-out", 99999), filling=99999)
    tpool.ctl("await", "-q", deleted, cut_short)
    tpool.ctl("clean", deleted)
    os.truncate(tpool.dir / f"output/0/{cut_short}.1.stdout", 50000)
    accept(*gate.command())
    gate.wait_arrived()
    tpool.kill()
    for worker in tpool.workers():
        processes.end(worker, signal.SIGKILL)
    for journal in tpool.dir.glob("workers/*.journal"):
        journal.unlink()
    gate.release()
    ledger.audit(tpool.start().rpc)
    assert {kind: len(faults) for kind, faults in ledger.found().items()} == {
        "missing": 1, "run twice": 1, "wrong": 1}
