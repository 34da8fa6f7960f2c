"""A copy of the programs that a test may replace, or run as another user."""

import shutil
from pathlib import Path

from support.programs import built_programs


def install_programs(folder: Path) -> Path:
    """Replaces each by a rename, as a package manager does."""
    folder.mkdir(exist_ok=True)
    for name in built_programs().keys() & {"tpoold", "tpoold-worker", "tpctl", "tpctl-full"}:
        shutil.copy(built_programs()[name], folder / "new")
        (folder / "new").rename(folder / name)
    return folder
