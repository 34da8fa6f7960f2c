"""What a user names cannot steer the terminal of whoever looks at it."""

import pytest

from support import program

CONTROLS = "\x1b\x07\x08\r\x9b\x85\u061c\u200e\u200f\u2028\u202e\u2066"
NASTY = f"a{CONTROLS}z"


def assert_harmless(outcome):
    shown = (outcome.stdout + outcome.stderr).decode()
    assert "x1b" in shown or "u001B" in shown, shown
    assert not set(shown) & set(CONTROLS), shown


def test_listings(tpool):
    (tpool.work / NASTY).mkdir()
    tpool.call("pool.create", name="odd", on_terminated=f": '{NASTY}'")
    job = tpool.enqueue([NASTY, NASTY], name=NASTY, key=NASTY, cwd=tpool.work / NASTY,
                        data=NASTY, set_env={"A": NASTY})
    tpool.wait(job)
    for verb in (["list"], ["list", "--all"], ["status", "--env", job], ["pool", "show", "odd"]):
        assert_harmless(tpool.ctl(*verb))
        assert_harmless(tpool.ctl(*verb, "--json"))
    assert_harmless(tpool.ctl("await", job, code=127))
    assert tpool.ctl_json("list", "--json")[0]["name"] == NASTY


@pytest.mark.parametrize("words", [
    [NASTY], ["list", f"--{NASTY}"], ["status", NASTY], ["submit", "-p", NASTY, "true"],
    ["run", "--cwd", NASTY, "true"], ["run", "--stdin", NASTY, "true"], ["batch", NASTY],
    ["submit", "--timeout", NASTY, "true"],
])
def test_errors_of_tpctl(tpool, words):
    assert_harmless(tpool.ctl(*words, code=None))


@pytest.mark.parametrize("words", [
    [NASTY], [f"--{NASTY}"], ["--config", NASTY + "x"], ["--check", "--config", NASTY],
    ["--config", "keys"],
])
def test_messages_of_tpoold(instance, words):
    (instance.work / NASTY).write_text("pools: {}\n")
    (instance.work / "keys").write_text('"a\\e\\x9b\\u202e": 1\n')
    assert_harmless(instance.run(program("tpoold"), *words, code=None))


def test_no_listing_shows_the_environment(tpool):
    job = tpool.submit("--env", "B=hunter3", "true", env={"A": "hunter2"})
    tpool.wait(job)
    for verb in (["list"], ["status", job], ["await", job], ["retry", job]):
        for form in ([], ["--json"]):
            assert b"hunter" not in tpool.ctl(*verb, *form).stdout
    assert tpool.ctl("status", "--env", job).stdout.count(b"hunter") == 2
