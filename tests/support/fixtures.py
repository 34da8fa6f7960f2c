import shutil
import signal
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import pytest

from . import processes
from .instance import Instance


def pytest_configure() -> None:
    """Under `&` or nohup these are ignored, and every command of a test would inherit that."""
    for number in signal.SIGINT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda number, frame: None)


@pytest.fixture
def scratch() -> Iterator[Path]:
    """A folder with a short path. Every process that the test started is ended before it goes."""
    processes.adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="tpool-")).resolve()
    yield folder
    processes.end_descendants()
    shutil.rmtree(folder)


@pytest.fixture
def make_instance(scratch: Path) -> Iterator[Callable[..., Instance]]:
    """Makes instances. A crash or a sanitizer report of any of their processes fails the test."""
    made: list[Instance] = []

    def make(folder: str = "state") -> Instance:
        made.append(Instance(scratch / str(len(made)), folder))
        return made[-1]

    yield make
    for instance in made:
        instance.collect()
    try:
        processes.end_descendants()
    finally:
        for instance in made:
            print(instance.log(), end="")
    if faults := [fault for instance in made for fault in instance.close()]:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.fixture
def instance(make_instance: Callable[..., Instance]) -> Instance:
    """An instance with no daemon yet: call `start`, or let tpctl start one."""
    return make_instance()


@pytest.fixture
def tpool(instance: Instance) -> Instance:
    """A running daemon whose `default` pool has two workers, whatever the machine."""
    instance.start()
    instance.call("pool.set", name="default", size=2)
    return instance
