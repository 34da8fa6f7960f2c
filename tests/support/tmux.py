"""A real terminal for programs that draw on one."""

import re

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
        try:
            found = wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)
        except TimeoutError:
            print(self.screen())
            raise
        assert found
        return found.string
