"""An installed copy has its man pages and completions, and programs build against it."""

import hashlib
import json
import os
import re

import pytest

from support.programs import BUILD, SOURCE


@pytest.fixture
def stage(instance):
    folder = instance.root / "stage"
    instance.run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder,
                 env={"PATH": os.environ["PATH"]})
    return folder


def words_of_page(instance, stage, page):
    [path] = stage.rglob(f"man/man{page[-1]}/{page}")
    outcome = instance.run("groff", "-t", "-man", "-Tascii", "-P-cbou", "-rLL=2000n", path)
    assert outcome.stderr == b""
    return " ".join(outcome.stdout.decode().split())


def test_tpctls_page_says_all_that_its_help_does(instance, stage):
    page = words_of_page(instance, stage, "tpctl.1")
    overview = instance.ctl("help").stdout.decode()
    verbs = re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", overview, re.M)
    assert len(verbs) > 30
    for verb in verbs:
        assert f"tpctl {verb} " in page
        for line in instance.ctl("help", *verb.split()).stdout.decode().splitlines():
            if re.match(r" +-", line):
                assert " ".join(line.split()) in page


def test_the_other_pages_name_every_flag_setting_and_function(instance, stage):
    [tpoold], [header] = stage.rglob("bin/tpoold"), stage.rglob("tpool.h")
    for page, pattern, source in [
            ("tpoold.1", r"--[a-z-]+", instance.run(tpoold, "--help").stdout.decode()),
            ("tpoold.yaml.5", r"     --((?!json)\S+)",
             instance.ctl("help", "pool", "set").stdout.decode()),
            ("libtpool.3", r"\btpool_\w+\(", header.read_text())]:
        text, names = words_of_page(instance, stage, page), re.findall(pattern, source)
        assert names and [name for name in names if name not in text] == []


def test_completions_are_where_the_shells_look(stage):
    for path in ("bash-completion/completions/tpctl", "zsh/site-functions/_tpctl",
                 "fish/vendor_completions.d/tpctl.fish"):
        assert list(stage.rglob(f"share/{path}")), path


def test_the_example_builds_with_pkg_config_and_starts_its_daemon(instance, stage):
    [pc] = stage.rglob("tpool.pc")
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    [sanitizers] = [option["value"] for option in options if option["name"] == "b_sanitize"]
    instance.sh('cc -std=c11 -Wall -Wextra -Werror "$@" $(pkg-config --cflags --libs tpool)',
                SOURCE / "examples/checksums.c", "-o", "checksums",
                *([] if sanitizers == "none" else [f"-fsanitize={sanitizers}"]),
                env={"PKG_CONFIG_PATH": str(pc.parent), "PKG_CONFIG_SYSROOT_DIR": str(stage)})
    assert b"[libtpool.so.0]" in instance.run("readelf", "-d", "checksums").stdout
    (instance.work / "a b").write_text("tpool")
    outcome = instance.run("./checksums", "a b", "missing", code=1,
                           env={"LD_LIBRARY_PATH": str(pc.parents[1]), "PATH": "/usr/bin:/bin"})
    assert outcome.stdout.decode() == f"{hashlib.sha256(b'tpool').hexdigest()}  a b\n"
    assert b"job 2 failed" in outcome.stderr
