"""The warm program's side of the talk with its worker."""

import _socket
import os
import struct
import sys

CHANNEL = 3
DESCRIPTORS = struct.Struct("5i")
FILE_NAME_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


class Cold(Exception):
    """A fork would not do what the command does."""

    answer = "cold"


class Stale(Cold):
    """A newly started warm program may do better."""

    answer = "stale"


class Offer:
    has_input = False

    def __init__(self, descriptors: tuple[int, ...]) -> None:
        self.descriptors = descriptors
        *self.streams, self.gate, request = descriptors
        words = os.pread(request, os.fstat(request).st_size, 0).split(b"\0")[:-1]
        self.directory, self.stdin_path = words[:2]
        end = 3 + int(words[2])
        self.argv = b"\0".join(words[3:end]).decode(*FILE_NAME_CODEC).split("\0")
        self.variables = words[end:]

    def close(self) -> None:
        for descriptor in {*self.descriptors, *self.streams}:
            os.close(descriptor)

    def become_job(self) -> None:
        """Returns when the worker lets this process run."""
        try:
            os.write(self.gate, b"%d" % os.getpid())
            if not os.read(self.gate, 16):
                os._exit(126)
        except OSError:
            os._exit(126)
        for number, stream in enumerate(self.streams):
            os.dup2(stream, number)
        self.close()


class Channel:
    def __init__(self) -> None:
        self._socket = _socket.socket(fileno=CHANNEL)
        os.set_inheritable(CHANNEL, False)

    def say(self, text: bytes) -> None:
        self._socket.send(text)

    def receive(self) -> Offer | None:
        """None when the worker has gone."""
        _, control, _, _ = self._socket.recvmsg(16, _socket.CMSG_SPACE(DESCRIPTORS.size))
        return Offer(DESCRIPTORS.unpack(control[0][2])) if control else None

    def close(self) -> None:
        self._socket.close()
