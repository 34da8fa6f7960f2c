"""The warm program's side of the talk with its worker."""

import _socket
import os
import struct
import sys

CHANNEL = 3
DESCRIPTORS = struct.Struct("5i")
CONTROL_BYTES = _socket.CMSG_SPACE(DESCRIPTORS.size)
FILE_NAME_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


class Cold(Exception):
    """A fork would not do what the command does."""

    answer = "cold"


class Stale(Cold):
    """A newly started warm program may do better."""

    answer = "stale"


class Offer:
    def __init__(self, descriptors: tuple[int, ...]) -> None:
        self.descriptors = list(descriptors)
        *self.streams, self.gate, self.request = descriptors
        size = os.lseek(self.request, 0, os.SEEK_END)
        words = os.pread(self.request, size, 0).split(b"\0")[:-1]
        self.directory, self.stdin_path = words[:2]
        end = 3 + int(words[2])
        self.argv = b"\0".join(words[3:end]).decode(*FILE_NAME_CODEC).split("\0")
        self.variables = words[end:]

    def open(self, path: bytes, flags: int) -> int:
        """A descriptor that is closed with the offer's own."""
        self.descriptors.append(os.open(path, flags))
        return self.descriptors[-1]

    def close(self) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)


class Channel:
    def __init__(self) -> None:
        self._socket = _socket.socket(fileno=CHANNEL)

    def say(self, text: str) -> None:
        self._socket.send(os.fsencode(text))

    def receive(self) -> Offer | None:
        """None when the worker has gone."""
        _, control, _, _ = self._socket.recvmsg(16, CONTROL_BYTES)
        return Offer(DESCRIPTORS.unpack(control[0][2])) if control else None
