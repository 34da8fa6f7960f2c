"""One guest, with a disk of its own that lasts from boot to boot."""

import contextlib
import io
import shlex
import socket
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Sequence

from .image import Image

# Seconds after which a boot or a script is taken for a hang. Every instruction is emulated.
PATIENCE = 300.0

KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 quiet mitigations=off fsck.mode=skip panic=-1"

Outcome = subprocess.CompletedProcess[bytes]


def port_options(name: str, address: str) -> list[str]:
    return ["-chardev", f"socket,id={name},{address}",
            "-device", f"virtserialport,chardev={name},name={name}"]


class Guest:
    """Its disk and `console.log` go into `folder`.

    Each name in `ports` is a byte stream: /dev/virtio-ports/NAME inside, which one process at a
    time may open, and outside the Unix socket at the path `guest.ports[NAME]`. Connect that first.
    """

    def __init__(self, image: Image, folder: Path, memory_mib: int = 1024, cpus: int = 1,
                 ports: Sequence[str] = ()) -> None:
        self.console = folder / "console.log"
        self.ports = {name: folder / f"{name}.port" for name in ports}
        self._qemu: subprocess.Popen[bytes] | None = None
        disk = folder / "disk"
        subprocess.run(["cp", "--sparse=always", "--reflink=auto", image.disk, disk], check=True)
        self._command = [
            "qemu-system-x86_64", "-accel", "tcg", "-nodefaults", "-nic", "none", "-display",
            "none", "-no-reboot", "-m", str(memory_mib), "-smp", str(cpus),
            "-kernel", str(image.kernel), "-initrd", str(image.initrd),
            "-drive", f"file={disk},format=raw,if=virtio", "-serial", f"file:{self.console}",
            "-device", "virtio-serial"]
        for name, path in self.ports.items():
            self._command += port_options(name, f"path={path},server=on,wait=off")

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.cut_power()

    def boot(self, kernel_options: str = "") -> None:
        """Returns when scripts can run."""
        assert not self._qemu, "the guest is running"
        outer, inner = socket.socketpair()
        with outer, inner:
            outer.settimeout(PATIENCE)
            self._agent = outer.makefile("rwb")
            self._qemu = subprocess.Popen(
                [*self._command, *port_options("agent", f"fd={inner.fileno()}"),
                 "-append", f"{KERNEL_OPTIONS} {kernel_options}"],
                stdin=subprocess.DEVNULL, pass_fds=[inner.fileno()])
        self._read_line()

    def cut_power(self) -> None:
        """The guest loses all that it has not written to its disk."""
        if qemu := self._qemu:
            qemu.kill()
            qemu.wait()
            self._agent.close()
        self._qemu = None

    def shut_down(self) -> None:
        """In order, as systemd does it."""
        assert self._qemu, "the guest is not running"
        self._send("systemctl --no-block poweroff", b"")
        self._qemu.wait(PATIENCE)
        self.cut_power()

    def run(self, script: str, code: int | None = 0, input: bytes = b"") -> Outcome:
        """Runs `sh -e` text as root. It must exit with `code` unless that is None."""
        self._send(script, input)
        status, *sizes = map(int, self._read_line().split())
        stdout, stderr = map(self._agent.read, sizes)
        said = (stdout + stderr)[-8000:].decode(errors="replace")
        assert code in (None, status), f"{script}\nexited with {status}:\n{said}"
        return subprocess.CompletedProcess(script, status, stdout, stderr)

    def put(self, source: Path, target: str) -> None:
        """Copies a file or a whole folder to the absolute path `target`, as root's, and syncs."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(source, target)
        self.run("tar -x -C / --no-same-owner --no-overwrite-dir --keep-directory-symlink; sync",
                 input=archive.getvalue())

    def read(self, path: str) -> bytes:
        return self.run(f"cat {shlex.quote(path)}").stdout

    def install(self, build: Path) -> None:
        """Installs what a build folder holds, under its prefix."""
        with tempfile.TemporaryDirectory() as stage:
            subprocess.run(["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--strip",
                            "--destdir", stage], check=True)
            for top in Path(stage).iterdir():
                self.put(top, f"/{top.name}")
        self.run("ldconfig; sync")

    def _send(self, script: str, input: bytes) -> None:
        text = script.encode()
        self._agent.write(b"%d %d\n" % (len(text), len(input)) + text + input)
        self._agent.flush()

    def _read_line(self) -> bytes:
        with contextlib.suppress(TimeoutError, ConnectionError):
            if line := self._agent.readline():
                return line
        raise RuntimeError("the guest does not answer; its console ends with:\n"
                           + self.console.read_text(errors="replace")[-4000:])
