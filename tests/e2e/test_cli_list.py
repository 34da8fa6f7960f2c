"""What list, status and the pool views show."""

import re

from support.terminal import Terminal
from support.tmux import Tmux

HOSTILE = b"a\x1b]0;title\x07\n\xc2\x9b31m\xe2\x80\xae\xff'\\"


def shown(tpool, *args, **options):
    return tpool.ctl(*args, **options).stdout.decode()


def test_the_overview_has_a_heading_for_each_pool_and_states_that_explain_themselves(tpool):
    tpool.ctl("run", "-c", "exit 7", code=7)
    tpool.ctl("pool", "create", "slow", "--size", 1, "--paused")
    tpool.submit("-p", "slow", "echo", "two words")
    text = shown(tpool)
    assert text == shown(tpool, "list")
    assert "default (2 workers): 1 failed\n" in text
    assert "slow (1 worker, paused): 1 queued\n" in text
    assert re.search(r"1 +failed \(7\) .* sh -c 'exit 7'\n", text)
    assert re.search(r"2 +queued .*paused.* echo 'two words'\n", text)


def test_columns_appear_only_when_used(tpool):
    tpool.submit("--hold", "true")
    tpool.submit("--hold", "--name", "n", "--priority", 4, "true")
    assert not {"NAME", "PRIORITY", "TIME"} & set(shown(tpool, "list", 1).split())
    assert {"NAME", "PRIORITY"} <= set(shown(tpool, "list", 2).split())


def test_the_overview_is_short_and_a_selection_is_whole(tpool):
    tpool.ctl("map", "--detach", "--hold", "--range=1-5000", "true")
    overview = shown(tpool)
    assert "5000 waiting" in overview and "list --all" in overview and overview.count("\n") < 20
    whole = shown(tpool, "list", "--all")
    assert re.findall(r"^ *(\d+) +held", whole, re.MULTILINE) == [str(n + 1) for n in range(5000)]
    assert whole.endswith("\n5000 waiting\n")


def test_control_characters_never_reach_the_terminal(tpool):
    job = tpool.submit("--name", HOSTILE, "--cwd", b"/" + HOSTILE, "--env", b"K=" + HOSTILE,
                       "--data", '"\\u009b"', HOSTILE, HOSTILE)
    texts = [tpool.ctl("await", job, code=126).stderr, tpool.ctl(HOSTILE, code=125).stderr]
    texts += [tpool.ctl(*args).stdout for args in ([], ["list", job], ["status", "--env", job])]
    for text in texts:
        assert b"\\x1b" in text and text.decode().replace("\n", "").isprintable()


def test_a_listed_command_reads_back_as_the_same_arguments(tpool):
    arguments = [b"", b"a b", b"it's", b"$x `y` 'z'", b"*", "é".encode(), HOSTILE]
    job = tpool.submit("--hold", "printf", "%s\\0", *arguments)
    command = re.search(r"command +(.*)", shown(tpool, "status", job))[1]
    assert tpool.run("bash", "-c", command).stdout.split(b"\0")[:-1] == arguments


def test_a_terminal_gets_colour_and_lines_that_fit(tpool):
    tpool.ctl("run", "true", "x" * 300)
    for env, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        with Terminal(columns=60) as terminal:
            tpool.ctl(stdout=terminal.fd, env=env | {"TERM": "xterm"})
            text = terminal.read_all()
        assert (b"\x1b[" in text) == coloured
        assert max(map(len, re.sub(rb"\x1b\[[\d;]*m", b"", text).splitlines())) <= 60


def test_status_tells_how_it_ended_and_what_it_used_but_no_environment(tpool):
    tpool.ctl("run", "--timeout", "90s", "-c", "echo hi; exit 2", code=2, env={"SECRET": "s3"})
    text = shown(tpool, "status", "last")
    assert text.startswith("job 1: failed (2)") and "SECRET" not in text
    for fact in (r"timeout +1m30s", r"peak memory +[\d.]+ .iB", r"cpu time", r"3 B stdout"):
        assert re.search(fact, text)
    assert "SECRET=s3" in shown(tpool, "status", "--env", 1)


def test_pool_show_and_list(tpool):
    tpool.ctl("pool", "create", "p", "--core", 1, "--max", 3, "--keep-alive", "2m", "--eager")
    tpool.ctl("run", "-p", "p", "true")
    text = shown(tpool, "pool", "show", "p")
    for fact in ("keep-alive +2m", "eager +yes", "completed +1", r"p-worker-1 \(pid \d+\): idle"):
        assert re.search(fact, text)
    assert re.search(r"^p +running +1 +3 +unbounded +1 ", shown(tpool, "pool"), re.MULTILINE)
    assert not tpool.ctl_json("pool", "set", "p", "--no-eager", "--json")[0]["eager"]
    assert {pool["name"] for pool in tpool.ctl_json("pool", "list", "--json")} == {"default", "p"}


def test_a_list_tells_which_failures_were_retried(tpool):
    tpool.ctl("run", "false", code=1)
    tpool.ctl("retry", 1)
    tpool.ctl("await", 2, code=1)
    first, second = shown(tpool, "list", "--state", "failed").splitlines()[1:3]
    assert "retried by 2" in first and "retried" not in second


def test_a_narrow_list_cuts_the_command_before_the_reason(instance):
    tpool = instance.start(config="{resources: {gpu: [0]}}")
    gate = tpool.gate()
    for _ in range(2):
        tpool.submit("--name", "a-rather-long-name", "--need", "gpu", *gate.command())
    gate.wait_arrived()
    terminal = Tmux(tpool, "sh", "-c", "tpctl; read -r _")
    terminal.wait_for(r"^ 2  queued .*needs 1 gpu \(held by 1\)")
