"""A private Slurm cluster of two nodes, from the distribution's own daemons. It needs root.

Those daemons listen on every address. So starting a cluster first moves this process, for good, to
a new network namespace that has only `lo`.

    python3 -m support.cluster [COMMAND...]      runs a command, or a shell, beside one
"""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

from . import processes
from .waiting import PATIENCE, wait_until

CLONE_NEWNET = 0x40000000
NODES = ("n1", "n2")
CPUS = 4

CONFIG = """\
ClusterName=tpool
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SlurmdTimeout=10
KillWait=10
ReturnToService=2
GresTypes=gpu
NodeName=n1 Port=6821 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs={cpus} Gres=gpu:2
NodeName=n2 Port=6822 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs={cpus} Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES
PartitionName=short Nodes=ALL DefaultTime=1 MaxTime=60
"""
# Slurm hands out any device file as a GPU.
GRES = "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"


def enter_private_network() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "a private Slurm cluster needs root: unshare")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With no address but 127.0.0.1, getaddrinfo finds nothing.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)


class Cluster:
    """Whoever has `env` reaches it. Its daemons end with this process's other descendants."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        enter_private_network()
        folder.mkdir(mode=0o755)
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, cpus=CPUS))
        (folder / "gres.conf").write_text(GRES)
        key = folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        self._start("munged", "munged", "--foreground", "--force", f"--key-file={key}", *(
            f"--{option}={folder}/munge.{suffix}" for option, suffix in
            [("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed")]))
        self._wait_up((folder / "munge.socket").exists)
        self._start("slurmctld", "slurmctld", "-D", "-c")
        self._wait_up(self._controller_listens)
        for node in NODES:
            self._start(node, "slurmd", "-D", "-N", node)
        self._wait_up(lambda: self.run("sinfo", "-hN", "-p", "main", "-o", "%T").split()
                      == ["idle"] * len(NODES))

    def _wait_up(self, is_up: Callable[[], bool]) -> None:
        def probe() -> bool:
            assert all(daemon.poll() is None for daemon in self.daemons.values()), self.log()
            return is_up()
        wait_until(probe, "Slurm to start")

    @staticmethod
    def _controller_listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", 6817)) == 0

    def _start(self, name: str, *argv: str) -> None:
        with open(self.folder / f"{name}.log", "ab") as log:
            self.daemons[name] = subprocess.Popen(
                argv, env=self.env | {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def run(self, *argv: object) -> str:
        return subprocess.run([str(word) for word in argv], env=self.env | {"PATH": os.defpath},
                              cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=PATIENCE).stdout

    def allocations(self) -> dict[str, str]:
        """The state of each job that Slurm has not finished with, by its id."""
        lines = self.run("squeue", "-h", "-o", "%i %T").splitlines()
        return {job: state for job, state in map(str.split, lines)}

    def wait_empty(self) -> None:
        wait_until(lambda: not self.allocations(), "every allocation to be given back")

    def kill_node(self, node: str, worker: int) -> None:
        """Kills the node's slurmd and the slurmstepd above `worker`, which itself lives on."""
        process = processes.look_up(worker)
        assert process and Path(f"/proc/{process.parent}/comm").read_text() == "slurmstepd\n"
        processes.end(self.daemons[node].pid, signal.SIGKILL)
        processes.end(process.parent, signal.SIGKILL)

    def log(self) -> str:
        return "".join(path.read_text(errors="replace") for path in self.folder.glob("*.log"))


def main(command: list[str]) -> int:
    processes.adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="tpool-"))
    try:
        cluster = Cluster(folder / "slurm")
        print(f"Slurm is up, with nodes {' and '.join(NODES)}. It ends with this command, as does "
              "a tpool instance of its own.", file=sys.stderr)
        signal.signal(signal.SIGINT, lambda number, frame: None)
        return subprocess.call(command or [os.environ.get("SHELL", "sh")],
                               env=os.environ | cluster.env | {"TPOOL_DIR": f"{folder}/tpool"})
    finally:
        processes.end_descendants()
        shutil.rmtree(folder)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
