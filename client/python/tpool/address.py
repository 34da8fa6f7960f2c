"""Finds the daemon as tpctl does."""

import os
import socket
import struct
import subprocess

from .results import Error


def own_folder() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    state = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.environ.get("TPOOL_DIR") or os.path.join(state, "tpool")


class Address:
    def __init__(self, directory: str | os.PathLike[str] | None) -> None:
        named = None if directory else os.environ.get("TPOOL_SOCKET")
        self.path = os.path.abspath(named or os.path.join(directory or own_folder(), "socket"))
        self._environment = dict(os.environ)
        if directory:
            self._environment["TPOOL_DIR"] = os.path.dirname(self.path)
            self._environment.pop("TPOOL_SOCKET", None)

    def dial(self) -> socket.socket:
        folder, name = os.path.split(self.path)
        # By way of the folder's descriptor, since a socket's path may have only 107 bytes.
        handle = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        link = socket.socket(socket.AF_UNIX)
        try:
            link.settimeout(None)
            link.connect(f"/proc/self/fd/{handle}/{name}")
            peer = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
            # Jobs carry their environment, so it must be known who listens.
            if struct.unpack("iII", peer)[1] not in (0, os.geteuid()):
                raise Error(f"{self.path} belongs to another user", "system")
            return link
        except BaseException:
            link.close()
            raise
        finally:
            os.close(handle)

    def start_daemon(self) -> None:
        """Leaves it to tpctl, which knows when and how one may be started."""
        try:
            outcome = subprocess.run(["tpctl", "pool", "list", "--json"], env=self._environment,
                                     stdin=subprocess.DEVNULL, capture_output=True)
        except FileNotFoundError:
            raise Error(f"no daemon listens at {self.path}, and tpctl is not on PATH") from None
        if outcome.returncode:
            raise Error(os.fsdecode(outcome.stderr).strip().removeprefix("tpctl: "))
