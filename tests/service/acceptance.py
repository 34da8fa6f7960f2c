"""The packages under a real systemd; `./dev guest` runs this.

Booting is slow, so the tests share one guest and run in the order written.
"""

import re

import pytest

from guest import Guest, build_image
from service.machine import Queue, install_packages
from support.programs import SOURCE
from support.waiting import wait_until

OWN_CGROUP = "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
HOG = "dd if=/dev/zero of=/dev/null bs=100M count=1"
MIB = 1 << 20


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    image = build_image("python3-pytest", "python3-pytest-timeout")
    with Guest(image, tmp_path_factory.mktemp("guest")) as machine:
        machine.boot()
        install_packages(machine, SOURCE / "build-package")
        yield machine


@pytest.fixture(scope="module")
def own(guest):
    return Queue(guest, "alice", system=False)


@pytest.fixture(scope="module")
def shared(guest):
    return Queue(guest, "bob", system=True)


@pytest.fixture(params=["own", "shared"])
def queue(request):
    return request.getfixturevalue(request.param)


def test_the_user_unit_takes_over_from_a_daemon_that_tpctl_started(own):
    job = own.hold(then="echo carried over; exit 3")
    assert own.daemon_pid() == 0
    refusal = own.ctl("submit", "--memory", "64M", "true", code=125).stderr
    assert b"systemctl --user enable --now tpoold" in refusal
    own.systemctl("enable --now tpoold")
    own.release(job)
    assert own.ctl("await", job, code=3).stdout == b"carried over\n"
    own.ctl("run", "--memory", "64M", "true")
    assert own.sh("pgrep -xu alice tpoold").stdout.split() == [b"%d" % own.daemon_pid()]


def test_tpctl_starts_an_enabled_unit_and_no_daemon_of_its_own(own):
    own.systemctl("stop tpoold.socket tpoold.service")
    own.ctl("run", "true")
    assert own.sh("pgrep -xu alice tpoold").stdout.split() == [b"%d" % own.daemon_pid()]
    own.systemctl("stop tpoold.service")
    assert b"systemd runs the daemon" in own.sh("timeout 60 tpoold", code=1).stderr


def test_reload_reports_a_mistake_and_the_journal_reads_well(queue):
    queue.write_config("pools: {default: {sise: 4}}")
    queue.systemctl("reload tpoold", code=1)
    queue.write_config("pools: {default: {size: 4}}")
    queue.systemctl("reload tpoold")
    assert b'"max":4' in queue.ctl("pool", "show", "--json", "default").stdout

    def journal():
        match = f"_SYSTEMD_{'' if queue.system else 'USER_'}UNIT=tpoold.service"
        return queue.guest.run(f"journalctl -o cat {match}").stdout.decode()

    wait_until(lambda: "\nreloaded /" in journal(), "the reload in the journal")
    assert re.search(r"^version \S+ is ready", journal(), re.M) and "sise" in journal()


def test_the_socket_starts_the_daemon_and_nothing_leaks_into_a_job(queue):
    queue.systemctl("stop tpoold.service")
    facts = ("id; umask; nice; env | grep -E '^(NOTIFY|LISTEN|JOURNAL|INVOCATION|XDG_STATE)' || :; "
             "grep -E '^(SigIgn|NoNewPrivs|Seccomp|CapBnd|CapEff)' /proc/self/status; "
             "ulimit -n; ls /proc/self/fd; readlink /proc/self/ns/mnt")
    plain = queue.sh(f"env --default-signal sh -c \"{facts}\"").stdout
    assert queue.ctl("run", "-c", facts).stdout.decode() == plain.decode()
    assert b"/tpoold-jobs.service/workers/" in queue.ctl("run", "cat", "/proc/self/cgroup").stdout


def test_a_job_outlives_a_restart_with_its_limits(queue):
    job = queue.hold("--memory", "64M", "--cpus", "0.5",
                     then=f"cd {OWN_CGROUP}; cat memory.max cpu.max; exit 7")
    before = queue.daemon_pid()
    queue.systemctl("restart tpoold")
    assert queue.daemon_pid() not in (0, before)

    def wait_status(text):
        wait_until(lambda: queue.systemctl("show --value -p StatusText tpoold") == text, text)

    wait_status("1 running, 0 queued, 0 waiting")
    queue.release(job)
    assert queue.ctl("await", job, code=7).stdout == b"67108864\n50000 100000\n"
    wait_status("0 running, 0 queued, 0 waiting")


def test_a_memory_hog_is_stopped_alone(queue):
    bystander = queue.hold(then="echo unharmed")
    hog = queue.ctl("run", "--memory", "32M", "-c", f"{HOG}; echo went on; sleep 600", code=137)
    assert b"memory limit of 32 MiB" in hog.stderr
    queue.release(bystander)
    assert queue.ctl("await", bystander).stdout == b"unharmed\n"


def test_peak_memory_is_that_of_the_whole_tree(own):
    # Each dd holds its buffer until the FIFO that it writes to is read.
    job = own.submit("--memory", "200M", "-c", """mkfifo a b
        for fifo in a b; do dd if=/dev/zero of=$fifo bs=30M count=1 & done
        exec 3<a 4<b; head -c1 <&3; head -c1 <&4; exec 3<&- 4<&-; wait; rm a b""")
    own.ctl("await", job)
    assert 60 * MIB < own.job(job)["peak_memory"] < 100 * MIB


def test_a_pool_gives_its_jobs_limits_and_a_job_may_name_its_own(own):
    own.ctl("pool", "create", "small", "--size", 1, "--memory", "32M", "--cpus", 2)
    own.ctl("run", "-p", "small", "-c", HOG, code=137)
    own.ctl("run", "-p", "small", "--memory", 0, "-c", HOG)
    throttled = f"cd {OWN_CGROUP}; until grep -q 'nr_throttled [1-9]' cpu.stat; do :; done"
    own.ctl("run", "-p", "small", "--cpus", "0.05", "--timeout", "2m", "-c", throttled)


def test_a_warm_job_has_its_limit_and_the_warm_program_survives_it(own):
    own.ctl("pool", "create", "py", "--size", 1, "--warm", "python3 -m tpool.warm")
    for size, code in ((100 * MIB, 137), (MIB, 0)):
        job = own.submit("-p", "py", "--memory", "32M", "python3", "-c", f"b'x' * {size}")
        own.ctl("await", job, code=code)
        assert own.job(job)["warm"]


@pytest.mark.parametrize("options", [(), ("--memory", "64M")])
def test_the_cgroup_finds_what_hid_from_a_killed_worker(own, options):
    hide = ("(env -i setsid sh -c 'echo $$ >hidden; exec sleep 600' <&- >&- 2>&- &); "
            "echo $PPID >worker")
    own.sh("rm -f hidden")
    job = own.hold(*options, first=hide)
    own.wait_for("test -s hidden")
    own.sh("kill -9 $(cat worker)")
    own.ctl("await", job, code=123)
    own.sh(f"rm gate-{job}; ! grep -s '^State:.[^Z]' /proc/$(cat hidden)/status")


def test_stopping_the_jobs_unit_ends_jobs_and_keeps_queues(queue):
    job = queue.hold("--memory", "64M", first="echo $$ >pid")
    held = queue.submit("--hold", "echo", "kept")
    queue.systemctl("stop tpoold-jobs")
    queue.sh(f"rm gate-{job}; test ! -e /proc/$(cat pid)")
    assert queue.daemon_pid() == 0
    assert queue.job(job)["state"] == "lost"
    queue.ctl("release", held)
    assert queue.ctl("await", held).stdout == b"kept\n"


def test_no_cgroup_is_left_of_a_worker_that_has_gone(own):
    own.ctl("pool", "create", "brief", "--size", 1)
    group = own.ctl("run", "-p", "brief", "-c", f"echo {OWN_CGROUP}").stdout.decode().strip()
    own.sh(f"test -d {group}")
    own.ctl("pool", "remove", "brief")
    own.wait_for(f"test ! -e {group}")


def test_only_the_group_reaches_the_shared_queue(guest):
    outsider = Queue(guest, "carol", system=True)
    assert b"tpool" in outsider.ctl("run", "true", code=125).stderr
    assert guest.run("stat -c '%a %U %G' /run/tpool/socket /var/lib/tpool").stdout == (
        b"660 root tpool\n700 root root\n")


def test_two_users_cannot_reach_each_other(guest):
    for path in ("tests/conftest.py", "tests/pytest.ini", "tests/support",
                 "tests/e2e/test_users.py", "daemon/rpc/methods.h"):
        guest.put(SOURCE / path, f"/opt/tpool/{path}")
    outcome = guest.run("cd /opt/tpool; TPOOL_TEST_USERS=alice,bob TPOOL_TEST_PREFIX=/usr "
                        "pytest-3 tests/e2e/test_users.py")
    print(outcome.stdout.decode())
    assert b" passed" in outcome.stdout


def test_jobs_outlive_a_reinstall(guest, own, shared):
    jobs = [queue.hold("--memory", "64M", then="echo still here; exit 5")
            for queue in (own, shared)]
    before = shared.daemon_pid()
    guest.run("dpkg -i packages/tpool_*.deb")
    assert shared.daemon_pid() not in (0, before)
    for queue, job in zip((own, shared), jobs):
        queue.release(job)
        assert queue.ctl("await", job, code=5).stdout == b"still here\n"


def test_queued_jobs_run_after_a_reboot_with_no_client(guest, own, shared):
    interrupted = {}
    for queue in (own, shared):
        queue.write_config("pools: {line: {size: 1}}")
        queue.systemctl("reload tpoold")
        interrupted[queue] = queue.hold("-p", "line")
        queue.submit("-p", "line", "-c", "cat /proc/sys/kernel/random/boot_id >booted")
    guest.shut_down()
    guest.boot()
    for queue, job in interrupted.items():
        queue.wait_for("cmp booted /proc/sys/kernel/random/boot_id")
        assert queue.job(job)["state"] == "lost"


def test_removing_the_package_keeps_the_jobs(guest, shared):
    job = shared.submit("echo", "stored")
    shared.ctl("await", job)
    guest.run("dpkg --purge tpool; test ! -e /run/tpool/socket; ! pgrep -u root tpoold")
    guest.run("dpkg -i packages/tpool_*.deb")
    assert shared.ctl("log", job).stdout == b"stored\n"
