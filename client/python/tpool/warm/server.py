"""Loads the modules, and then splits into the checker and the template."""

import _socket
import gc
import os
import sys

from . import native, template
from .checker import Checker
from .command import Interpreter
from .ending import Ending
from .environment import Environment
from .forking import Handlers, call_each, hold_signals
from .handshake import CHANNEL
from .job import Job, discount_own_frames, make_main, reopen_stdin
from .loading import Load
from .rehearsal import fill_holes, rehearse

USAGE = """\
tpool.warm is started by a pool, which then forks its Python jobs from it:
  tpctl pool create py --warm 'python3 -m tpool.warm MODULE...'"""


def hide_own_modules() -> list[object]:
    """A job that imports tpool finds what a cold one would. The caller keeps them alive."""
    own = sys.modules["__main__"]
    # It becomes each job's main module, so a loaded module may hold it.
    sys.modules["__main__"] = make_main(own.__file__)
    return [own, *(sys.modules.pop(name) for name in list(sys.modules)
                   if name.partition(".")[0] == "tpool")]


def start_checker(environment: Environment, interpreter: Interpreter, load: Load) -> _socket.socket:
    """Returns our end of the link to it. Where no job can be forked, we become the checker."""
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    # Not os.fork, as the modules' fork handlers are for jobs alone.
    pid = 0 if load.obstacle else native.fork()
    if pid < 0:
        sys.exit("tpool.warm: cannot start a process")
    if pid == 0:
        ours.close()
        try:
            Checker(environment, interpreter, load).serve(theirs)
        except BaseException:
            sys.__excepthook__(*sys.exc_info())
        os._exit(1)
    theirs.close()
    return ours


def main(names: list[str]) -> None:
    if "TPOOL_WARM" not in os.environ:
        sys.exit(USAGE)
    os.set_inheritable(CHANNEL, False)
    environment = Environment()
    interpreter = Interpreter(environment)
    own_modules = hide_own_modules()  # noqa: F841
    handlers = Handlers()
    load = Load(names)
    release_signals = hold_signals()
    sys.stdout.flush()
    sys.stderr.flush()
    gc.collect()
    ending = Ending(own=CHANNEL, foreign_code=load.foreign_code)
    gc.freeze()
    checker = start_checker(environment, interpreter, load)
    filling = fill_holes()  # noqa: F841
    job = Job(load.place)
    discount_own_frames()
    rehearse(job, ending)
    in_child = handlers.begin() + load.after_fork() + release_signals
    if template.serve(checker, job, load.renewals):
        reopen_stdin()
    if in_child:
        call_each(in_child)
    ending.leave(job.conclude(job.run()))
