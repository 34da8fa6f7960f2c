"""tpctl map."""

import shlex
import signal
import subprocess

import pytest

from support import alive, job_command, pattern, wait_until
from support.terminal import Terminal


def states(tpool):
    return [job["state"] for job in tpool.ctl_json("list", "--all", "--json")]


def at_gate(gate, then=":"):
    return f"{shlex.join(gate.command())}; {then}"


def test_placeholders(tpool):
    done = tpool.ctl("map", "echo", "{#}", "<{}>", "{.}", "{/}", "{//}", "{/.}", "{x}",
                     input="a.b/c.tar.gz\nd.e/f\n{}\n/g\n")
    assert done.stdout.decode().splitlines() == [
        "1 <a.b/c.tar.gz> a.b/c.tar c.tar.gz a.b c.tar {x}", "2 <d.e/f> d.e/f f d.e f {x}",
        "3 <{}> {} {} . {} {x}", "4 </g> /g g / g {x}"]


@pytest.mark.parametrize("text, items", [("1-3", "1 2 3"), ("2-0", "2 1 0"), ("08-10", "08 09 10")])
def test_ranges(tpool, text, items):
    assert tpool.ctl("map", "--range", text, "echo").stdout.decode().split() == items.split()


@pytest.mark.parametrize("data", [b"a b\nc", b"\xef\xbb\xbfa b\r\n\r\nc\r\n", b"\n\na b\n\nc\n\n"])
def test_lines_from_other_editors_read_as_clean_ones(tpool, data):
    assert tpool.ctl("map", "printf", "[%s]", input=data).stdout == b"[a b][c]"


def test_nul_separated_items_stay_exact(tpool):
    data = b"\xef\xbb\xbfa\r\0\0x\ny\xff\0$(false) '\0"
    assert tpool.ctl("map", "-0", "printf", "%s\\0", input=data).stdout == data
    assert tpool.ctl("map", "-0", "-c", 'printf "%s\\0" "$1"', input=data).stdout == data


@pytest.mark.parametrize("data, cause", [
    ("a\nb\n".encode("utf-16"), b"UTF-16"), (b"a\0b\0", b"-0"), (b"a\rb\r", b"carriage return"),
    (b"\n" + b"x" * 200_000, b"item 2 is longer"),
], ids=["utf-16", "nul", "cr", "long"])
def test_input_that_is_no_list_of_lines_is_refused(tpool, data, cause):
    path = tpool.work / "items"
    path.write_bytes(data)
    done = tpool.sh("tpctl map echo <items", code=125)
    assert cause in done.stderr and done.stderr.count(b"\n") == 1 and states(tpool) == []


def test_a_fault_late_in_a_stream_says_how_far_it_got(tpool):
    mapper = tpool.spawn_ctl("map", "echo", stdin=subprocess.PIPE)
    mapper.stdin.write(b"a\nb\n")
    mapper.stdin.flush()
    assert mapper.stdout.read(4) == b"a\nb\n"
    assert b"up to number 2" in tpool.finish(mapper, 125, b"c\0\n").stderr


@pytest.mark.parametrize("command", [
    ["-c", "echo {}"], ["sh", "-c", "echo {}"], ["/bin/bash", "-ec", "echo {/} $1"],
    ["env", "A=1", "bash", "-o", "pipefail", "-c", "--", "cat {.}"],
    ["-c", 'mv "$1" {.}.bak'], ["-c", 'find "$1" -exec cat {} + > out-{#}'],
])
def test_an_item_is_never_pasted_into_shell_text(instance, command):
    assert b'"$1"' in instance.ctl("map", *command, input="x\n", code=125).stderr


@pytest.mark.parametrize("words, hint", [
    ([":::", "a"], b"on stdin"), (["::::", "list"], b"< FILE"), (["--gpu={%}"], b"$TPOOL_SLOT")])
def test_what_only_gnu_parallel_reads_is_refused(instance, words, hint):
    assert hint in instance.ctl("map", "echo", *words, input="x\n", code=125).stderr


def test_shell_text_may_use_the_item_as_an_argument(tpool):
    assert tpool.ctl("map", "sh", "-c", 'echo "$1" ${#}', "sh", "{.}", input="a;.b").stdout == (
        b"a; 1\n")
    assert tpool.ctl("map", "-c", 'echo "$1" {}', input="a").stdout == b"a {}\n"


def test_output_stays_in_order_behind_a_slow_first_job(tpool):
    gate, count, size = tpool.gate(), 700, 30_000
    fill = shlex.join(job_command("fill-out", size))
    mapper = tpool.spawn_ctl("map", "--range", f"1-{count}", "-c",
                             f'[ $1 != 1 ] || {at_gate(gate)}; echo $1; exec {fill}')
    wait_until(lambda: tpool.pool()["completed"] == count - 1, "the others to end", 150)
    gate.release()
    assert tpool.finish(mapper).stdout == b"".join(
        b"%d\n" % (number + 1) + pattern(size) for number in range(count))


def test_it_waits_for_room_in_a_bounded_queue(tpool):
    tpool.ctl("pool", "create", "narrow", "--size", 2, "--queue", 1)
    done = tpool.ctl("map", "-p", "narrow", "--range", "1-200", "echo")
    assert done.stdout == tpool.run("seq", 200).stdout and tpool.pool("narrow")["rejected"] == 0


def test_chunks_that_are_sent_ahead_keep_their_order_when_the_queue_fills(tpool):
    room, count = 8000, 16000
    tpool.call("pool.create", name="parked", size=1, queue=room, paused=True)
    with open(tpool.work / "ids", "wb") as ids:
        child = tpool.spawn_ctl("map", "--detach", "-p", "parked", "--range", f"1-{count}", "true",
                                stdout=ids)
    wait_until(lambda: tpool.pool("parked")["queued"] >= room, "the queue to fill")
    tpool.call("pool.set", name="parked", queue=count)
    tpool.finish(child)
    assert (tpool.work / "ids").read_text().split() == [str(id) for id in range(1, count + 1)]
    for id in (*range(1, count, 250), room + 1, room + 2, count):
        assert tpool.job(id)["argv"] == ["true", str(id)]


def test_j_makes_a_pool_that_goes_when_done(tpool):
    gate = tpool.gate()
    mapper = tpool.spawn_ctl("map", "-j5", "--range=1-9", "-c", at_gate(gate))
    gate.wait_arrived(5)
    wait_until(lambda: sorted(states(tpool)) == ["queued"] * 4 + ["running"] * 5, "five to run")
    tpool.restart()
    gate.release()
    tpool.finish(mapper)
    wait_until(lambda: len(tpool.call("pool.list")["pools"]) == 1, "the pool to go")


def test_detach_prints_the_ids_and_its_own_pool_drains(tpool):
    gate = tpool.gate()
    ids = tpool.ctl("map", "--detach", "-j1", "--range=1-3", "-c", at_gate(gate, "echo $1")).stdout
    assert ids == b"1\n2\n3\n"
    gate.release()
    assert tpool.ctl("await", ids).stdout == ids


def test_the_summary_gives_a_command_that_retries_the_failures(tpool):
    done = tpool.ctl("map", "-j2", "--range=1-6", "-c",
                     "[ -e mended ] || case $1 in 2|3|5) exit $1; esac; echo $1", code=2)
    assert done.stdout == b"1\n4\n6\n" and b"job 5 failed (5)" in done.stderr
    assert done.stderr.endswith(b"3 of 6 jobs did not succeed; to run them again: "
                                b"tpctl retry 2-3 5\n")
    wait_until(lambda: len(tpool.call("pool.list")["pools"]) == 1, "the pool to go")
    (tpool.work / "mended").touch()
    assert tpool.sh("tpctl await $(tpctl retry 2-3 5)").stdout == b"2\n3\n5\n"


def test_fail_fast_cancels_the_rest_and_exits_as_the_failure(tpool):
    text = f"[ $1 != 2 ] || exit 9; {at_gate(tpool.gate())}"
    tpool.ctl("map", "--fail-fast", "--range=1-6", "-c", text, code=9)
    assert states(tpool) == ["cancelled", "failed"] + ["cancelled"] * 4


@pytest.mark.parametrize("queue", ["unbounded", 2])
def test_ctrl_c_cancels_the_batch(tpool, queue):
    tpool.ctl("pool", "set", "default", "--queue", queue)
    gate = tpool.gate()
    mapper = tpool.spawn_ctl("map", "--range=1-500", "-c", at_gate(gate))
    gate.wait_arrived(2)
    mapper.send_signal(signal.SIGINT)
    tpool.finish(mapper, -signal.SIGINT)
    assert set(states(tpool)) == {"cancelled"} and not any(map(alive, gate.pids()))


def test_ctrl_c_gets_through_while_large_jobs_wait_for_room(tpool):
    # The first chunk just fits, so the larger second one waits.
    tpool.call("pool.set", name="default", size=1, queue=127)
    gate = tpool.gate()
    mapper = tpool.spawn_ctl("map", "--env", "X=" + "x" * 40_000, "--range=1-2000", "-c",
                             at_gate(gate))
    gate.wait_arrived()
    wait_until(lambda: tpool.pool()["queued"] == 127, "the queue to fill")
    mapper.send_signal(signal.SIGINT)
    tpool.finish(mapper, -signal.SIGINT)
    assert set(states(tpool)) == {"cancelled"}


def test_a_lost_terminal_cancels_nothing_and_the_rest_is_submitted(tpool):
    gate = tpool.gate()
    mapper = tpool.spawn_ctl("map", "-j2", "-c", at_gate(gate), stdin=subprocess.PIPE)
    mapper.stdin.write(b"1\n")
    mapper.stdin.flush()
    gate.wait_arrived()
    mapper.send_signal(signal.SIGHUP)
    tpool.finish(mapper, -signal.SIGHUP, b"2\n3\n")
    gate.release()
    tpool.ctl("await", "--all")
    assert states(tpool) == ["succeeded"] * 3


def test_a_closed_reader_ends_an_endless_map(tpool):
    done = tpool.sh("yes | tpctl map echo | head -n2")
    assert (done.stdout, done.stderr) == (b"y\ny\n", b"")
    assert (tpool.pool()["queued"], tpool.pool()["active"]) == (0, 0)


def test_no_items_is_no_failure(tpool):
    assert tpool.ctl("map", "false", input="\n").stderr == b""


@pytest.mark.parametrize("verb", ["map", "await"])
def test_a_terminal_gets_a_bar(tpool, verb):
    gate = tpool.gate()
    line = ["--range=1-4", "-c", f"case $1 in 1) exit 1;; 4) {at_gate(gate)};; esac"]
    if verb == "await":
        line = [tpool.ctl("map", "--detach", *line).stdout]
    with Terminal() as terminal:
        client = tpool.spawn_ctl(verb, *line, stderr=terminal.fd)
        terminal.read_until(b"] 3/4  1 failed")
        gate.release()
        tpool.finish(client, 1)
        assert b"\r\x1b[Ktpctl: job 1 failed (1)" in terminal.read_all()
