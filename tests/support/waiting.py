import time
from typing import Callable, TypeVar

# Seconds after which a wait is taken for a hang. It stays below the minute after which idle workers
# and tied pools go by themselves, which would hide that they were not told to.
PATIENCE = 50.0

T = TypeVar("T")


def wait_until(probe: Callable[[], T], what: str = "a condition", timeout: float = PATIENCE) -> T:
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value
