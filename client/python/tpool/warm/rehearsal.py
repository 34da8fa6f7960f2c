"""Readies the template's memory, so that a job writes to fewer pages and so copies fewer."""

import os
import sys

from .ending import Ending
from .job import Job

PAGE_BYTES = 4096
# Those of Python's allocator for small objects.
BLOCK_SIZES = range(32, 513, 16)
MOST_HOLE_PAGES = 128
# Enough for Python to specialise the code.
REHEARSALS = 16
# What nearly every program does.
PROGRAM = """\
import os.path, sys
with open(os.devnull, "w", encoding="utf-8") as file:
    print(f"{sys.argv}", 1, file=file)
    file.flush()
"""
# As they are before a loaded module can replace them.
BUILT_IN = {"open": open, "print": print}


def take_blocks(size: int) -> list[object]:
    """A page's worth. A complex number is as large as the smallest block that matters."""
    count, length = PAGE_BYTES // size, size - sys.getsizeof(b"")
    if length <= 0:
        return list(map(complex, range(count)))
    return list(map(bytes, [length] * count))


def fill_holes() -> list[object]:
    """The imports leave free blocks all over the heap, and new objects would get a page each.

    They are taken until a page of blocks has come in a row. The caller keeps them.
    """
    taken: list[object] = []
    for size in BLOCK_SIZES:
        for _ in range(MOST_HOLE_PAGES):
            blocks = take_blocks(size)
            # The list too, or its array would be the next hole.
            taken.append(blocks)
            if 0 < id(blocks[-1]) - id(blocks[0]) < PAGE_BYTES:
                break
    return taken


def rehearse(job: Job, ending: Ending) -> None:
    """Python and the linker learn as code runs, and each job would have to store the same again."""
    for _ in range(REHEARSALS):
        job.prepare(sys.executable, "", os.devnull, PROGRAM, "")
        vars(sys.modules["__main__"]).update(BUILT_IN)
        job.conclude(job.run())
        ending.short_cut()
