"""The process that answers the worker's offers, and orders a fork for each that passes."""

import _socket
import marshal
import os
import stat
import sys

from .command import Command, Compiler, Interpreter, Program
from .environment import Environment
from .handshake import Channel, Cold, Offer, Stale
from .loading import Load
from .precedent import Precedent
from .template import ORDER_DESCRIPTORS
from .watch import Files, SearchPath, ancestors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def version_files(home: str) -> set[str]:
    """Those by which a shim of pyenv picks its interpreter."""
    if not {"PYENV_ROOT", "PYENV_DIR"} <= os.environ.keys():
        return set()
    return {os.path.join(os.environ["PYENV_ROOT"], "version"),
            *(os.path.join(folder, ".python-version") for folder in [home, *ancestors(home)])}


class Checker:
    def __init__(self, environment: Environment, interpreter: Interpreter, load: Load) -> None:
        self._environment, self._interpreter, self._load = environment, interpreter, load
        self._compiler = Compiler(load.names)
        self._search_path = SearchPath(load.home, sys.path[:load.place])
        self._files = Files(load.files | version_files(load.home), load.began)
        self._precedent = Precedent()
        self._null = os.stat(os.devnull).st_rdev
        self._program: Program | None = None

    def _examine(self, offer: Offer) -> Command:
        load = self._load
        executable = self._interpreter.recognise(offer.argv[0], offer.variables)
        if (load.needs_home or self._environment.altered) and os.getcwd() != load.home:
            raise Stale("what the warm program loaded depends on its folder")
        self._files.check()
        if load.obstacle:
            raise Cold(load.obstacle)
        command = Command(offer.argv, executable, self._compiler)
        first = command.first_folder()
        self._search_path.check(first)
        self._precedent.note(command, offer.argv, [
            *filter(None, [command.file]), *self._interpreter.grounds(offer.argv[0], executable),
            *self._search_path.grounds(first)])
        return command

    def _accept(self, offer: Offer) -> Command:
        os.chdir(offer.directory)
        if command := self._precedent.follow(offer.argv):
            self._files.check()
            return command
        return self._examine(offer)

    def _order(self, offer: Offer, command: Command, template: _socket.socket) -> None:
        """Writes the order over the request; template.py says what is in it."""
        folder = offer.open(b".", os.O_PATH)
        # After the checks, since opening a FIFO is not to be undone.
        if offer.stdin_path:
            offer.streams[0] = offer.open(offer.stdin_path, os.O_RDONLY | os.O_NOCTTY)
        stdin = os.fstat(offer.streams[0])
        if stat.S_ISDIR(stdin.st_mode):
            raise Cold("its stdin is a folder")
        has_input = stdin.st_rdev != self._null
        program = command.program()
        order = marshal.dumps((None if program == self._program else program, offer.argv,
                               command.argv, self._environment.changes(offer.variables), has_input))
        self._program = program
        descriptors = ORDER_DESCRIPTORS.pack(*offer.streams, offer.gate, offer.request, folder)
        try:
            if os.pwrite(offer.request, order, 0) == len(order):
                template.sendmsg([b"%d" % len(order)],
                                 [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
                return
        except OSError:
            pass
        # Later orders would build on this one.
        raise Stale("the warm program could not pass it on")

    def serve(self, template: _socket.socket) -> "NoReturn":
        channel = Channel()
        channel.say("ready 1")
        while offer := channel.receive():
            try:
                self._order(offer, self._accept(offer), template)
            except Cold as refusal:
                channel.say(f"{refusal.answer} {refusal}")
            except OSError as error:
                channel.say(f"cold {error}")
            offer.close()
        os._exit(0)
