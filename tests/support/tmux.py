"""A real terminal for programs that draw on one."""

import contextlib
import re
from typing import Iterator

from .instance import Instance
from .waiting import wait_until


class Tmux:
    """A server of the instance's own with one window, which stays when its command has ended."""

    def __init__(self, instance: Instance, *argv: object, columns: int = 80, rows: int = 24,
                 env: dict[str, str] | None = None) -> None:
        self._instance = instance
        config = instance.root / "tmux.conf"
        config.write_text("set -g remain-on-exit on\nset -g status off\n")
        self._prefix = ("tmux", "-u", "-S", instance.root / "tmux", "-f", config)
        instance.run(*self._prefix, "new-session", "-d", "-x", columns, "-y", rows, "env", *argv,
                     env=env)

    def command(self, *args: object) -> str:
        return self._instance.run(*self._prefix, *args).stdout.decode()

    def screen(self) -> str:
        return self.command("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        self.command("send-keys", *keys)

    def type(self, text: str) -> None:
        self.command("send-keys", "-l", "--", text)

    def resize(self, columns: int, rows: int) -> None:
        self.command("resize-window", "-x", columns, "-y", rows)

    def wait_for(self, pattern: str) -> str:
        """The screen, once the regular expression is found on it."""
        with self._showing_screen():
            found = wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)
        assert found
        return found.string

    def wait_exit(self) -> str:
        """The command's exit code, or the signal that ended it."""
        status = "#{pane_dead_status}#{pane_dead_signal}"
        with self._showing_screen():
            return wait_until(lambda: self.command("display", "-p", status).strip(), "its exit")

    @contextlib.contextmanager
    def _showing_screen(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            print(self.screen())
            raise
