"""tpctl top, in tmux."""

import pytest

from support import alive, job_command, program, wait_until
from support.tmux import Tmux


def top(tpool, *args, **options):
    """A shell tells the exit code, since tmux does not always learn it."""
    return Tmux(tpool, "sh", "-c", 'trap : INT; tpctl top "$@"; echo "exit $?"; read -r _', "sh",
                *args, **options)


def test_it_shows_pools_jobs_and_output_at_any_size(instance):
    tpool = instance.start(config="{resources: {gpu: [3]}, pools: {train: {size: 2, need: gpu}}}")
    gate = tpool.gate()
    tpool.submit("-p", "train", "--name", "first",
                 *job_command("out", "epoch 1\n", "err", "careful\n", "gate", gate))
    tpool.submit("-p", "train", "echo", "second")
    terminal = top(tpool)
    screen = terminal.wait_for(r"job 1 running gpu=3 ─+\nepoch 1\ncareful$")
    assert "1 running  1 queued" in screen and "gpu ■ 1/1" in screen
    assert "train-worker-1" in screen and "(needs 1 gpu (held by 1)) echo second" in screen
    terminal.wait_for(r"^train .* 1/2 +1 +▇▇")
    for columns, rows in [(132, 40), (40, 12), (1, 1), (5, 3), (80, 24)]:
        terminal.resize(columns, rows)
        if columns >= 40:
            # One pattern, as the old picture cut to the new size meets either half.
            terminal.wait_for(rf"\A(?=(.*\n){{{rows - 1}}}up/down choose)"
                              rf"(.*\n)*(?=.{{{columns}}}$)── job 1 running")
    gate.release()
    terminal.wait_for(r"job 2 succeeded.*\nsecond$")
    terminal.wait_for(r"^train .* 0\.[1-9].*▇|^train .* [12]\.\d.*▇")
    terminal.press("q")
    terminal.wait_for("^exit 0$")


def test_keys_cancel_and_retry_the_chosen_job_after_a_question(tpool):
    gate = tpool.gate()
    first, second = tpool.submit(*gate.command()), tpool.submit(*gate.command())
    gate.wait_arrived(2)
    terminal = top(tpool)
    terminal.wait_for("── job 1 running")
    terminal.press("c", "n", "Down", "r")
    terminal.wait_for("has not ended")
    terminal.press("c")
    terminal.wait_for(r"Cancel job 2\?")
    terminal.press("y")
    terminal.wait_for("── job 2 cancelled")
    assert [tpool.job(job)["state"] for job in (first, second)] == ["running", "cancelled"]
    terminal.press("r", "y")
    terminal.wait_for("job 2 runs again as 3")
    assert tpool.job(3)["retry_of"] == second


def test_the_chosen_job_stays_while_many_others_finish(tpool):
    tpool.ctl("run", "seq", 100000)
    terminal = top(tpool)
    terminal.wait_for("^100000$")
    terminal.press("Enter")
    terminal.wait_for(r"\A.*\n── job 1 succeeded.*\n99980$")
    tpool.ctl("map", "--range", "1-50", "true")
    assert "\n100000\n" in terminal.wait_for("51 succeeded")
    tpool.ctl("clean", 1)
    terminal.wait_for(r"── job \d\d succeeded")


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_a_jobs_text_cannot_steer_the_terminal(tpool, locale):
    tpool.ctl("run", "--name", "\x1b]2;owned\a", "printf",
              r"\033]2;owned\007\n\033[2J\033[31mred\033[0m\n10%%\r99%%\r\n\377\0\302\233x\ty\n")
    terminal = top(tpool, env={"LC_ALL": locale})
    screen = terminal.wait_for(r"^red\n99%\n\\xff\\x00\\xc2\\x9bx")
    assert screen.count(r"\x1b]2;owned\x07") == 2
    assert "owned" not in terminal.command("display", "-p", "#{pane_title}")
    assert screen.isascii() == (locale == "C")


def test_it_outlasts_a_shutdown_without_undoing_it(tpool):
    terminal = top(tpool)
    terminal.wait_for("No jobs yet")
    tpool.ctl("shutdown")
    terminal.wait_for("no daemon listens|waiting for the daemon")
    assert tpool.pid() is None
    tpool.ctl("run", "echo", "back")
    terminal.wait_for("^back$")
    terminal.press("C-c")
    terminal.wait_for("^exit 130$")


def test_it_leaves_with_its_terminal_though_hang_ups_are_ignored(tpool):
    terminal = Tmux(tpool, "--ignore-signal=HUP", program("tpctl"), "top")
    terminal.wait_for("No jobs yet")
    pid = int(terminal.command("display", "-p", "#{pane_pid}"))
    terminal.command("kill-server")
    wait_until(lambda: not alive(pid), "top to leave")


def test_it_needs_a_terminal_and_a_pool_that_exists(tpool):
    assert b"needs a terminal" in tpool.ctl("top", code=125).stderr
    assert b"nowhere" in tpool.ctl("top", "-p", "nowhere", code=125).stderr
