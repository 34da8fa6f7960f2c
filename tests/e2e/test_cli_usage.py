"""Help, and command lines that are refused."""

import re

import pytest


def test_every_verb_explains_itself_without_a_daemon(instance):
    overview = instance.ctl("--help").stdout.decode()
    assert instance.ctl("help").stdout.decode() == overview
    verbs = re.findall(r"^  ((?:pool )?[a-z]+) +[A-Z]", overview, re.MULTILINE)
    assert {"submit", "map", "list", "pool create"} <= set(verbs)
    for verb in verbs:
        text = instance.ctl(*verb.split(), "--help").stdout
        assert text.startswith(f"Usage: tpctl {verb}".encode())
        assert instance.ctl("help", *verb.split()).stdout == text
    assert re.fullmatch(rb"tpctl \d+\.\d+\.\d+\n", instance.ctl("--version").stdout)
    assert not instance.dir.exists()


@pytest.mark.parametrize("line, cause", [
    ("sumbit true", "the nearest is 'submit'"),
    ("pool craete x", "the nearest is 'pool create'"),
    ("submit --prio 3 true", "the nearest is '--priority'"),
    ("add ls", "try 'tpctl submit'"),
    ("sleep 5", "'tpctl submit CMD'"),
    ("submit --after 3 4 ls", "--after 3,4"),
    ("run --stdin - cat", "'tpctl run -i'"),
    ("submit --stdin /dev/fd/63 cat", "cannot open '/dev/fd/63'"),
    ("submit --retry 3 true", "the nearest is '--retries'"),
    ("map --bar true", "see 'tpctl help map'"),
    ("submit -z true", "unknown option '-z'"),
    ("submit --timeout", "--timeout needs a value"),
    ("submit --timeout soon true", "--timeout: 'soon' is not a duration"),
    ("submit --env A true", "K=V"),
    ("submit", "needs a command"),
    ("submit -c true false", "'false' is one too many"),
    ("submit --delay 1 --at 10:00 true", "cannot be used together"),
    ("run -i --retries 1 cat", "--stdin FILE"),
    ("await", "await needs jobs"),
    ("cancel", "cancel needs jobs"),
    ("clean", "clean needs jobs"),
    ("cancel 9-3", "'9-3' is not a job id"),
    ("status 0", "'0' is not a job id"),
    ("status 99999999999999999999", "is not a job id"),
    ("list --state done", "'done' is not one of"),
    ("log 1 2", "unexpected argument '2'"),
    ("log 1-2", "more than one job"),
    ("signal NOPE 1", "'NOPE' is not a signal"),
    ("set 1", "--priority N or --to POOL"),
    ("pool create", "needs NAME"),
    ("pool set default", "needs a setting"),
    ("map -j2 -p default true", "cannot go with -p"),
    ("map --detach --any true", "--detach"),
    ("map --range 1..5 true", "not a range"),
    ("map --key k true", "--key"),
    ("map --every 1s true", "periodic"),
])
def test_bad_usage_gets_one_line_and_starts_nothing(instance, line, cause):
    done = instance.ctl(*line.split(), code=125)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1 and cause in done.stderr.decode()
    assert not instance.dir.exists()


@pytest.mark.parametrize("line, cause", [
    ("status 7", "7"), ("await 7", "7"), ("log 7", "7"), ("cancel 7", "7"), ("retry 7", "7"),
    ("status last", "no job yet"), ("submit -p nope true", "nope"), ("pool show nope", "nope"),
    ("submit --after 7 true", "7"), ("submit --after nope true", "no job matches 'nope'"),
    ("map -p nope --range 1-3 true", "nope"),
])
def test_what_does_not_exist_is_named(tpool, line, cause):
    done = tpool.ctl(*line.split(), code=125)
    assert done.stdout == b"" and done.stderr.count(b"\n") == 1 and cause in done.stderr.decode()


def test_flags_end_at_the_command(tpool):
    assert tpool.ctl("run", "--name=x", "-pdefault", "printf", "%s ", "--name", "-h").stdout == (
        b"--name -h ")


def test_output_that_cannot_be_written_is_a_failure(tpool):
    for command in ("submit true >/dev/full", "run echo hi >/dev/full", "submit true >&-",
                    "map --range 1-3 echo >/dev/full", "list >/dev/full"):
        assert b"cannot write the output" in tpool.sh(f"tpctl {command}", code=125).stderr
