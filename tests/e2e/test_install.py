"""The installed programs find each other, wherever their prefix is."""

import os
from pathlib import Path

from support.programs import BUILD


def test_a_fresh_prefix_runs_a_job_with_its_own_programs(instance):
    stage = instance.root / "stage"
    instance.run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage,
                 env={"PATH": os.environ["PATH"]})
    [tpctl] = stage.rglob("bin/tpctl")
    outcome = instance.run(tpctl, "run", "-c", "readlink /proc/$PPID/exe",
                           env={"PATH": "/usr/bin:/bin"})
    assert Path(os.fsdecode(outcome.stdout.strip())).is_relative_to(stage)
    assert Path(f"/proc/{instance.pid()}/exe").readlink() == tpctl.with_name("tpoold")
    for name in ("tpool.h", "libtpool.so", "*tpool.pc", "share/tpool/**/template.*.pyc"):
        assert list(stage.rglob(name)), f"{name} is not installed"
