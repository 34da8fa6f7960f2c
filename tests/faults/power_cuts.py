"""Power cuts under load and a full ext4, in a guest. `./dev power-cuts` runs this.

The client and the jobs' trace are outside the guest, so neither shares the fate of its disk.
"""

import contextlib
import os
import random
import subprocess
import threading
from pathlib import Path
from typing import Iterator

import pytest

from guest import Guest, build_image
from support import Connection, Trace, program
from support.programs import BUILD

from . import plan as plans
from .ledger import Ledger

CUTS = int(os.environ.get("TPOOL_FAULT_CUTS", 20))
SEED = int(os.environ.get("TPOOL_FAULT_SEED", 1))
WITNESS = "/run/witness"
BACKLOG = 40

SERVE = f"""
mkfifo {WITNESS}
cat <>{WITNESS} >/dev/virtio-ports/trace &
tpoold --detach
socat /dev/virtio-ports/rpc UNIX-CONNECT:.local/state/tpool/socket &
"""


@contextlib.contextmanager
def serving(guest: Guest, trace: Trace) -> Iterator[Connection]:
    with trace.path.open("ab") as file, Connection(guest.ports["rpc"]) as rpc:
        relay = subprocess.Popen(["socat", "-u", f"UNIX:{guest.ports['trace']}", "-"], stdout=file)
        guest.run(SERVE)
        yield rpc
        guest.cut_power()
        relay.wait()


def keep_busy(rpc: Connection, ledger: Ledger, chance: random.Random) -> None:
    """Runs of tiny jobs are where the daemon marks ahead and puts off its syncs."""
    unfinished = 0
    while True:
        if unfinished < BACKLOG:
            labels = [f"<{len(ledger.offered) + n}>" for n in range(chance.choice([1, 1, 1, 20]))]
            batch = [ledger.offer(plans.tiny(WITNESS, label) if len(labels) > 1
                                  else plans.varied(WITNESS, label, chance)) for label in labels]
            jobs = [{"argv": plan.argv} for plan in batch]
            ids = rpc.call("job.submit_many", jobs=jobs, watch=True)["ids"]
            ledger.accepted.update(zip(batch, ids))
        taken = rpc.call("job.take", timeout=0 if unfinished < BACKLOG else 1)
        ledger.reported.update((job["id"], job["state"]) for job in taken["jobs"])
        unfinished = taken["watched"]


def test_power_cuts_lose_nothing_that_was_promised(scratch: Path) -> None:
    chance = random.Random(SEED)
    ledger = Ledger(Trace(scratch / "trace"))
    with Guest(build_image(), scratch, ports=["rpc", "trace"]) as guest:
        guest.boot()
        guest.install(BUILD)
        guest.put(program("testjob"), str(program("testjob")))
        guest.put(Path(__file__).with_name("bare_init.sh"), "/bare-init")
        for cut in range(1, CUTS + 1):
            with serving(guest, ledger.trace) as rpc:
                rpc.call("pool.set", name="default", size=3)
                cutter = threading.Timer(chance.uniform(1, 7), guest.cut_power)
                cutter.start()
                # A ValueError is a reply that the cut broke off.
                with pytest.raises((ConnectionError, ValueError)):
                    keep_busy(rpc, ledger, chance)
                cutter.join()
            print(f"cut {cut}: {len(ledger.accepted)} jobs accepted", flush=True)
            guest.boot("init=/bare-init")
        with serving(guest, ledger.trace) as rpc:
            ended = ledger.audit(rpc)
    print(f"seed {SEED}: {CUTS} cuts, {len(ledger.reported)} results reported; {ledger.summary()}")
    assert not ledger.found()
    # A cut takes the lines that were on their way out.
    assert len(ended.intersection(ledger.trace.jobs())) > 0.9 * len(ended)


def test_a_full_ext4_loses_nothing(scratch: Path) -> None:
    with Guest(build_image(), scratch) as guest:
        guest.boot()
        guest.install(BUILD)
        guest.run(Path(__file__).with_name("full_ext4.sh").read_text())
