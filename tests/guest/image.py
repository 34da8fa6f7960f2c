"""The guest's disk and kernel. They are built once, from the Debian sources that apt has here."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tpool-guest"
DISK_SIZE = "2G"

SYSTEM = ["systemd", "systemd-sysv", "udev", "dbus", "dbus-user-session", "libpam-systemd", "kmod",
          "linux-image-cloud-amd64", "procps", "socat", "e2fsprogs"]
LIBRARIES = ["libuv1", "libjansson4", "libsqlite3-0", "libyaml-0-2", "libsmartcols1",
             "libncursesw6", "libbsd0"]

# A hook of mmdebstrap a line, with the new system's root as $1. Few drivers make for a quick boot.
BEFORE_PACKAGES = """
mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"
echo MODULES=list >"$1/etc/initramfs-tools/conf.d/guest"
printf '%s\\n' virtio_pci virtio_blk virtio_console ext4 \
    >"$1/usr/share/initramfs-tools/modules.d/guest"
"""
AFTER_PACKAGES = """
copy-in agent.sh /usr/local/lib
copy-in guest-agent.service /etc/systemd/system
echo guest >"$1/etc/hostname"
echo '127.0.0.1 localhost guest' >"$1/etc/hosts"
chroot "$1" systemctl --quiet enable guest-agent.service
chroot "$1" systemctl --quiet mask getty.target e2scrub_reap.service timers.target
"""


@dataclass(frozen=True)
class Image:
    disk: Path
    kernel: Path
    initrd: Path


def output_lines(*argv: str) -> list[str]:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def debian_sources() -> list[str]:
    lines = output_lines("apt-get", "indextargets", "--format", "deb $(REPO_URI) $(CODENAME) main",
                         "Origin: Debian", "Component: main", "Created-By: Packages")
    if not lines:
        raise RuntimeError("apt knows no Debian source here; run 'apt-get update' on Debian")
    return sorted(set(lines))


def hooks(stage: str, lines: str) -> list[str]:
    return [f"--{stage}-hook={line}" for line in lines.strip().splitlines()]


def bootstrap(packages: list[str], root: Path) -> None:
    proxies = [line for line in output_lines("apt-config", "dump", "Acquire") if "::Proxy" in line]
    subprocess.run([
        "mmdebstrap", "--quiet", "--variant=essential", f"--include={','.join(packages)}",
        *(f"--aptopt={proxy}" for proxy in proxies), *hooks("setup", BEFORE_PACKAGES),
        *hooks("customize", AFTER_PACKAGES), platform.freedesktop_os_release()["VERSION_CODENAME"],
        root, *debian_sources()], cwd=HERE, check=True)


def make_image(packages: list[str], image: Image) -> None:
    if os.geteuid() != 0:
        raise PermissionError("the guest's image has to be built by root")
    unfinished = image.disk.with_suffix(".new")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        bootstrap(packages, root)
        shutil.copyfile(root / "vmlinuz", image.kernel)
        shutil.copyfile(root / "initrd.img", image.initrd)
        subprocess.run(["mke2fs", "-qF", "-t", "ext4", "-d", root, unfinished, DISK_SIZE],
                       check=True)
    unfinished.rename(image.disk)


def build_image(*extra_packages: str) -> Image:
    """Needs root the first time for each set of packages, to give the files their owners."""
    packages = sorted({*SYSTEM, *LIBRARIES, *extra_packages})
    recipe = hashlib.sha256(" ".join(packages).encode())
    for name in ("image.py", "agent.sh", "guest-agent.service"):
        recipe.update((HERE / name).read_bytes())
    folder = CACHE / recipe.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    image = Image(folder / "disk", folder / "kernel", folder / "initrd")
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.disk.exists():
            make_image(packages, image)
    return image
