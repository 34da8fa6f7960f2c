"""Lays the heap out for forking: a fork pays for each page that it writes to."""

import sys
from itertools import repeat

EMPTY_BYTES = sys.getsizeof(b"")
# Python's allocator keeps blocks of each size up to 512 bytes in pools of their own.
SIZES = range(32, 513, 16)
BATCH_BYTES = 8 << 10
MOST_BATCHES = 64


def make_blocks(size: int, count: int) -> list[object]:
    if size < EMPTY_BYTES:
        return list(map(complex, range(count)))
    return list(map(bytes, repeat(size - EMPTY_BYTES, count)))


def make_ballast() -> list[object]:
    """Takes the free blocks among the loaded objects, so that new objects lie side by side."""
    ballast: list[object] = []
    for size in SIZES:
        for _ in range(MOST_BATCHES):
            batch = make_blocks(size, BATCH_BYTES // size)
            ballast += batch
            if id(batch[-1]) - id(batch[0]) == size * (len(batch) - 1):
                break
    return ballast
