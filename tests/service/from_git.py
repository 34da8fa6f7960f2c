"""An install from the last commit. It builds everything anew, so only `./dev guest` runs it."""

import os
from pathlib import Path

from support.programs import SOURCE


def test_an_install_from_a_git_url_needs_no_checkout(instance):
    prefix = instance.root / "prefix"
    install = instance.spawn("sh", "-ec", """
        git -c safe.directory='*' clone -q --depth 1 "file://$1" checkout
        meson setup checkout/build checkout --prefix "$2" --buildtype plain -Dtests=disabled
        meson install -C checkout/build
        rm -rf checkout""", "sh", SOURCE, prefix, env={"PATH": os.environ["PATH"]},
                             stdout=None, stderr=None)
    assert install.wait() == 0
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert instance.sh("tpctl run -- echo hello; tpctl list", env=env).stdout.startswith(b"hello\n")
    assert Path(f"/proc/{instance.pid()}/exe").readlink() == prefix / "bin/tpoold"
