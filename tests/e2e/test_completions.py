"""What Tab does in the real shells."""

import re
import signal

import pytest

from support.programs import SOURCE
from support.tmux import Tmux

SCRIPTS = SOURCE / "client/completions"
SHELLS = {
    "bash": (["bash", "--norc"],
             f". /usr/share/bash-completion/bash_completion; . '{SCRIPTS}/tpctl.bash'; PS1='% '"),
    "zsh": (["zsh", "-f"],
            f"fpath+=('{SCRIPTS}'); autoload compinit; compinit -uD; bindkey -e; PS1='%% '"),
    "fish": (["fish", "--no-config", "--private"],
             f"source '{SCRIPTS}/tpctl.fish'; set fish_autosuggestion_enabled 0;"
             " function fish_prompt; echo -n '% '; end"),
}
# What is typed, and what Tab adds.
CASES = [
    ("tpctl subm", "it"),
    ("tpctl pool cr", "eate"),
    ("tpctl help pool sho", "w"),
    ("tpctl submit --kill-l", "eftovers"),
    ("tpctl submit -p zeb", "ras"),
    ("tpctl submit --pool=zeb", "ras"),
    ("tpctl pool pause zeb", "ras"),
    ("tpctl list --state failed,timed", "-out"),
    ("tpctl cancel 1", "2"),
    ("tpctl batch pipel", "ine.yaml"),
    ("tpctl batch --stdin=pipel", "ine.yaml"),
    ("tpctl submit --cwd pi", "ctures/"),
    ("tpctl submit --env A=b:c sha224s", "um"),
    ("tpctl run --env A=b -- cat pipel", "ine.yaml"),
]


def complete(tpool, *words):
    kind, *lines = tpool.ctl("complete", "--", *words).stdout.decode().splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else kind


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(tpool, shell):
    tpool.ctl("pool", "create", "zebras")
    tpool.ctl("map", "--range", "1-11", "true")
    tpool.submit("--hold", "echo", "$(touch owned)`touch owned`\n:\t")
    (tpool.work / "pipeline.yaml").touch()
    (tpool.work / "pictures").mkdir()
    argv, setup = SHELLS[shell]
    terminal = Tmux(tpool, *argv)
    terminal.type(setup + "; clear\n")
    terminal.wait_for(r"\A%$")
    for typed, added in CASES:
        terminal.type(typed + "\t")
        terminal.wait_for(f"^% {re.escape(typed + added)}$")
        terminal.press("C-u")
    assert not (tpool.work / "owned").exists()


def test_every_verb_offers_the_flags_of_its_help(instance):
    overview = instance.ctl("help").stdout.decode()
    verbs = re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", overview, re.M)
    assert complete(instance, "") == list(dict.fromkeys(verb.split()[0] for verb in verbs))
    for verb in map(str.split, verbs[:-1]):
        shown = re.findall(r"^  (?:-., |    )(--\S+)", instance.ctl("help", *verb).stdout.decode(),
                           re.M)
        assert complete(instance, *verb, "--") == [*shown, "--help"]


def test_it_starts_no_daemon_and_waits_for_none(instance):
    assert complete(instance, "log", "") == ["last"] and not instance.dir.exists()
    instance.start().daemon.send_signal(signal.SIGSTOP)
    assert complete(instance, "pool", "show", "") == []
    instance.daemon.kill()
    instance.daemon.wait()
    assert complete(instance, "submit", "-p", "") == [] and instance.pid() is None


@pytest.mark.parametrize("words, answer", [
    (["nonsense", ""], []),
    (["pool", "nonsense", ""], []),
    (["submit", "--nonsense=", ], []),
    (["signal", "US"], ["USR1", "USR2"]),
    (["map", "-0j", "4", "ls", "--all", "--"], "command 3"),
    (["run", "--", "-"], "command 1"),
    (["--sta"], ["--state"]),
])
def test_odd_lines(instance, words, answer):
    assert complete(instance, *words) == answer
