"""A pseudo-terminal for commands that behave differently on one."""

import fcntl
import os
import select
import struct
import termios

from .waiting import PATIENCE


class Terminal:
    """Pass `fd` as a command's stdout or stderr; `seen` is what has been read from it."""

    def __init__(self, columns: int = 100) -> None:
        self._master, self.fd = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.seen = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *error: object) -> None:
        os.close(self._master)
        os.close(self.fd)

    def read_until(self, text: bytes) -> bytes:
        while text not in self.seen:
            assert select.select([self._master], [], [], PATIENCE)[0], (text, self.seen)
            self.seen += os.read(self._master, 1 << 16)
        return self.seen

    def read_all(self) -> bytes:
        """Once the command has ended."""
        os.write(self.fd, b"\0end")
        self.seen = self.read_until(b"\0end").removesuffix(b"\0end")
        return self.seen
