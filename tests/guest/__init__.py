"""A Debian machine under QEMU, with a real systemd and no network, for tests that need their own.

    with Guest(build_image("socat"), scratch) as guest:
        guest.boot()
        guest.install(BUILD)
        assert guest.run("tpctl run -- echo hello").stdout == b"hello\\n"
        guest.cut_power()
        guest.boot()
        assert guest.run("tpctl log 1").stdout == b"hello\\n"
"""

from .image import Image, build_image
from .machine import Guest

__all__ = ["Guest", "Image", "build_image"]
