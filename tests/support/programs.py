"""Where the programs under test are.

TPOOL_TEST_BUILD names the build folder (`build` by default). With TPOOL_TEST_PREFIX, the product's
own programs are those installed there.
"""

import functools
import json
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TPOOL_TEST_BUILD", SOURCE / "build")).resolve()


@functools.cache
def built_programs() -> dict[str, Path]:
    targets = json.loads((BUILD / "meson-info/intro-targets.json").read_text())
    return {t["name"]: Path(t["filename"][0]) for t in targets if t["type"] == "executable"}


def program(name: str) -> Path:
    """The path of any executable of the build, by its name in meson.build."""
    prefix = os.environ.get("TPOOL_TEST_PREFIX")
    if prefix and name in ("tpctl", "tpoold"):
        return Path(prefix).resolve() / "bin" / name
    return built_programs()[name]


def job_command(*steps: object) -> list[str]:
    """The argv of a job that does these steps; testjob.c lists them."""
    return [str(program("testjob")), *words(*steps)]


def words(*values: object) -> list[str]:
    """Arguments from text, bytes, numbers or paths."""
    return [os.fsdecode(v) if isinstance(v, bytes) else str(v) for v in values]


def pattern(size: int) -> bytes:
    """What the steps fill-out and fill-err print: every byte value, with a period of 257."""
    return ((bytes(range(256)) + b"\0") * (size // 257 + 1))[:size]
