"""Kills processes of one instance at random moments while users work with it.

The seed fixes each user's errands and the pauses between kills. What a kill hits is up to the
kernel's scheduler. Nobody restarts the daemon but the clients that lost it.
"""

import collections
import contextlib
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import Instance, processes, wait_until

from .clients import User
from .ledger import Ledger

USERS = 5


def lock_holder(instance: Instance) -> int | None:
    """The daemon, from before it reads its store."""
    inode = (instance.dir / "lock").stat().st_ino
    for line in Path("/proc/locks").read_text().splitlines():
        pid, file = line.split()[-4:-2]
        if file.endswith(f":{inode}") and processes.working_directory(int(pid)) == instance.dir:
            return int(pid)
    return None


def reap_orphans() -> None:
    """The test runner inherits thousands of dead daemons and workers."""
    for process in processes.descendants():
        with contextlib.suppress(OSError):
            if process.ended and Path(f"/proc/{process.pid}/comm").read_text().startswith("tpoold"):
                os.waitpid(process.pid, os.WNOHANG)


class Storm:
    """With `kills_all`, workers and clients are killed too."""

    def __init__(self, instance: Instance, seed: int, kills_all: bool = False) -> None:
        self.instance = instance
        self.kills_all = kills_all
        self.chance = random.Random(seed)
        self.ledger = Ledger(instance.trace())
        self.users = [User(instance, self.ledger, f"{seed}.{number}", may_lose=kills_all)
                      for number in range(USERS)]
        self.kills: collections.Counter[str] = collections.Counter()

    def blow(self, rounds: int) -> None:
        """Each round kills one daemon. Ends with the audit."""
        self.instance.ctl("pool", "set", "default", "--size", 4)
        calm = threading.Event()
        with ThreadPoolExecutor(USERS) as threads:
            working = [threads.submit(user.work, calm) for user in self.users]
            try:
                for _ in range(rounds):
                    self.round()
            finally:
                calm.set()
            for user in working:
                user.result()
        self.instance.ctl("list")
        ended = self.ledger.audit(self.instance.connect())
        self.ledger.faults["wrong"] += [f"job {job} has a result and never ran"
                                        for job in ended.difference(self.ledger.trace.jobs())]

    def round(self) -> None:
        daemon = wait_until(lambda: lock_holder(self.instance), "a client to start a daemon")
        assert daemon
        time.sleep(self.chance.choice([0, 0.01, 0.1, 0.3]) * self.chance.random())
        if self.kills_all:
            self.kill_others()
            time.sleep(self.chance.uniform(0, 0.03))
        self.kill_daemon(daemon)
        if self.kills["daemons"] % 20 == 0:
            reap_orphans()

    def kill_daemon(self, daemon: int) -> None:
        self.kills["daemons in recovery"] += self.instance.pid() != daemon
        if not processes.alive(daemon):
            self.ledger.faults["wrong"].append(f"daemon {daemon} died by itself")
        processes.end(daemon, signal.SIGKILL)
        self.kills["daemons"] += 1

    def kill_others(self) -> None:
        # Until its exec, a job's first process looks like its worker.
        alike = self.instance.workers()
        if workers := [found.pid for found in map(processes.look_up, alike)
                       if found and found.parent not in alike]:
            processes.send(self.chance.choice(workers), signal.SIGKILL)
            self.kills["workers"] += 1
        if self.chance.random() < 0.3:
            self.kills["clients"] += self.chance.choice(self.users).kill_client()

    def summary(self) -> str:
        kills = ", ".join(f"{count} {what}" for what, count in sorted(self.kills.items()))
        commands = sum(user.commands for user in self.users)
        return f"killed {kills} under {commands} commands; {self.ledger.summary()}"
