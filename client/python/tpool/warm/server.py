"""Loads the modules, and then answers each offer of the worker."""

import gc
import os
import sys

from . import job, native
from .command import Command, Compiler, Interpreter
from .ending import Ending
from .environment import Environment
from .forking import make_forker
from .handshake import Channel, Cold, Offer, Stale
from .loading import Load
from .precedent import Precedent
from .watch import Files, SearchPath, ancestors

USAGE = """\
tpool.warm is started by a pool, which then forks its Python jobs from it:
  tpctl pool create py --warm 'python3 -m tpool.warm MODULE...'"""


def version_files(home: str) -> set[str]:
    """Those by which a shim of pyenv picks its interpreter."""
    if not {"PYENV_ROOT", "PYENV_DIR"} <= os.environ.keys():
        return set()
    return {os.path.join(os.environ["PYENV_ROOT"], "version"),
            *(os.path.join(folder, ".python-version") for folder in [home, *ancestors(home)])}


class Server:
    def __init__(self, names: list[str]) -> None:
        self.channel = Channel()
        self.environment = Environment()
        self.interpreter = Interpreter(self.environment)
        self.compiler = Compiler(names)
        self._null = os.stat(os.devnull).st_rdev
        self.precedent = Precedent()
        # A job that imports tpool finds what a cold one would.
        self._own = [sys.modules.pop(name) for name in list(sys.modules)
                     if name.partition(".")[0] == "tpool"] + [sys.modules["__main__"]]
        self.load = Load(names)
        sys.stdout.flush()
        sys.stderr.flush()
        self.obstacle = self.load.obstacle()
        self.search_path = SearchPath(self.load.home, sys.path[:self.load.place])
        self.files = Files(self.load.files | version_files(self.load.home), self.load.began)
        gc.collect()
        self.ending = Ending(own=1 + self.files.descriptors, foreign_code=self.load.foreign_code)
        self.forker = make_forker()
        native.bind_symbols()

    def examine(self, offer: Offer) -> Command:
        executable = self.interpreter.recognise(offer.argv[0], offer.variables)
        if (self.load.needs_home or self.environment.altered) and os.getcwd() != self.load.home:
            raise Stale("what the warm program loaded depends on its folder")
        self.files.check()
        if self.obstacle:
            raise Cold(self.obstacle)
        command = Command(offer.argv, executable, self.compiler)
        first = command.first_folder()
        self.search_path.check(first)
        self.precedent.note(command, [*filter(None, [command.file]),
                                      *self.interpreter.grounds(offer.argv[0], executable),
                                      *self.search_path.grounds(first)])
        return command

    def accept(self, offer: Offer) -> Command:
        os.chdir(offer.directory)
        if command := self.precedent.follow(offer.argv):
            self.files.check()
        else:
            command = self.examine(offer)
        # Last, since opening a FIFO is not to be undone.
        if offer.stdin_path:
            offer.streams[0] = os.open(offer.stdin_path, os.O_RDONLY | os.O_NOCTTY)
        offer.has_input = os.fstat(offer.streams[0]).st_rdev != self._null
        return command

    def answer(self, offer: Offer) -> Command | None:
        """Returns a command only in the process that is to run it."""
        try:
            command = self.accept(offer)
        except Cold as refusal:
            self.channel.say(os.fsencode(f"{refusal.answer} {refusal}"))
            return None
        except OSError as error:
            self.channel.say(os.fsencode(f"cold {error}"))
            return None
        self.environment.adopt(offer.variables)
        # A job's collector then leaves the shared pages alone.
        gc.freeze()
        if self.forker.fork():
            return command
        self.channel.say(b"forked")
        return None

    def serve(self) -> Command:
        """Returns in each job's process."""
        self.channel.say(b"ready 1")
        while offer := self.channel.receive():
            if command := self.answer(offer):
                self.channel.close()
                self.files.close()
                offer.become_job()
                if offer.has_input:
                    job.reopen_stdin()
                return command
            offer.close()
        os._exit(0)


def main(names: list[str]) -> None:
    if "TPOOL_WARM" not in os.environ:
        sys.exit(USAGE)
    server = Server(names)
    job.discount_own_frames()
    command = server.serve()
    job.install(command, server.load.place)
    server.load.refresh()
    server.ending.leave(job.conclude(command, job.run(command)))
