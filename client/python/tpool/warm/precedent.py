"""Spares a script the checks that it has passed, for as long as nothing that they read changes."""

import os

from .command import OPTIONS, Command
from .watch import Signature, is_local, is_settled, signature

# The interpreter, its options and the script.
LEADING_WORDS = len(OPTIONS) + 2


class Precedent:
    """To be used in the job's folder."""

    def __init__(self) -> None:
        self._command: Command | None = None
        self._words: list[str] = []
        self._paths: list[str] = []
        self._seen: object = None
        self._candidate: object = None

    def _look(self) -> tuple[str, str, list[Signature]]:
        # The same file behind another link has another search path.
        script = os.open(self._words[-1], os.O_PATH)
        try:
            place = os.readlink(f"/proc/self/fd/{script}")
        finally:
            os.close(script)
        return place, os.getcwd(), list(map(signature, self._paths))

    def follow(self, words: list[str]) -> Command | None:
        """None where the command has to be checked."""
        self._candidate = None
        if not self._command or words[:LEADING_WORDS] != self._words:
            return None
        try:
            seen = self._look()
        except OSError:
            return None
        if seen == self._seen:
            self._command.argv = words[LEADING_WORDS - 1:]
            return self._command
        # Taken before the checks, so that a change while they run is not missed.
        if is_local(self._words[-1]) and all(map(is_settled, self._paths, seen[2])):
            self._candidate = seen
        return None

    def note(self, command: Command, words: list[str], paths: list[str]) -> None:
        """After `follow`, for a command that has passed the checks, which looked at `paths`."""
        self._seen = self._candidate if paths == self._paths else None
        self._command = command if command.file else None
        self._words, self._paths = words[:LEADING_WORDS], paths
