"""Launchers for tests."""

import shlex
import shutil
from pathlib import Path

from .programs import program


def through(text: str) -> str:
    """A launcher that is this shell text, with the worker's command as "$@"."""
    return f"sh -c {shlex.quote(text)} sh"


def for_anyone(folder: Path, launcher: str) -> str:
    """Runs a copy of the worker, as the build folder may lie in a home that is closed to others."""
    copy = shutil.copy(program("tpoold-worker"), folder)
    return through(f'shift; exec {launcher} {copy} "$@"')
