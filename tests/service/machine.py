"""A guest that has the packages installed, and the people who use it."""

import json
import shlex
from pathlib import Path
from typing import Any

from guest import Guest
from guest.machine import PATIENCE, Outcome
from support.waiting import wait_until

ACCOUNTS = """
for name in alice bob carol; do useradd --create-home --shell /bin/sh $name; done
usermod -aG tpool alice; usermod -aG tpool bob
loginctl enable-linger alice
systemctl start user@$(id -u alice).service
"""


class Queue:
    """One person's way to one daemon: the system's, or their own."""

    def __init__(self, guest: Guest, user: str, system: bool) -> None:
        self.guest = guest
        self.user = user
        self.system = system
        self.tpctl = "tpctl --system" if system else "tpctl"
        self.home = f"/home/{user}"

    def sh(self, script: str, code: int | None = 0) -> Outcome:
        """Runs shell text as this person, at home."""
        return self.guest.run(
            f"cd {self.home}; exec setpriv --reuid {self.user} --regid {self.user} --init-groups "
            f"--reset-env env XDG_RUNTIME_DIR=/run/user/$(id -u {self.user}) "
            f"sh -ec {shlex.quote(script)}", code)

    def ctl(self, *args: object, code: int | None = 0) -> Outcome:
        return self.sh(f"{self.tpctl} {shlex.join(map(str, args))}", code)

    def manage(self, program: str, words: str, code: int | None = 0) -> str:
        """Runs systemctl or journalctl as whoever is in charge of this daemon."""
        outcome = (self.guest.run(f"{program} {words}", code) if self.system
                   else self.sh(f"{program} --user {words}", code))
        return outcome.stdout.decode().strip()

    def systemctl(self, words: str, code: int | None = 0) -> str:
        return self.manage("systemctl", words, code)

    def daemon_pid(self) -> int:
        return int(self.systemctl("show --value -p MainPID tpoold"))

    def write_config(self, text: str) -> None:
        folder = "/etc/tpool" if self.system else f"{self.home}/.config/tpool"
        script = f"mkdir -p {folder}; printf %s {shlex.quote(text)} >{folder}/tpoold.yaml"
        if self.system:
            self.guest.run(script)
        else:
            self.sh(script)

    def submit(self, *args: object) -> int:
        return int(self.ctl("submit", *args).stdout)

    def job(self, job: int) -> dict[str, Any]:
        return json.loads(self.ctl("status", "--json", job, code=None).stdout)

    def hold(self, *options: object, first: str = ":", then: str = ":") -> int:
        """Starts a job that runs `first`, waits for `release`, and runs `then`."""
        gate = '"$HOME/gate-$TPOOL_JOB_ID"'
        job = self.submit(*options, "-c", f"{first}; mkfifo {gate}; cat {gate}; rm {gate}; {then}")
        self.wait_for(f"test -p gate-{job}")
        return job

    def release(self, job: int) -> None:
        self.sh(f"timeout 60 sh -c ': >gate-{job}'")

    def wait_for(self, condition: str) -> None:
        wait_until(lambda: self.sh(condition, None).returncode == 0, condition, PATIENCE / 3)


def install_packages(guest: Guest, folder: Path) -> None:
    for package in folder.glob("*.deb"):
        guest.put(package, f"/root/packages/{package.name}")
    guest.run("dpkg -i packages/*.deb")
    guest.run(ACCOUNTS)
