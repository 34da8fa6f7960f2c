"""The examples of the manual, run page by page. docs/development.md explains their marks."""

import re

import pytest

from support import program
from support.programs import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
# Stand-ins for the reader's own programs and files.
COMMANDS = ["make", "curl", "flac"]
SCRIPTS = ["backup", "poll", "remind", "report", "simulate", "sync", "train"]
FILES = ["a.log", "b c.log", "song.wav"]


def blocks(page):
    """The words after each opening fence, and the block's text."""
    return [(info.split(), text)
            for info, text in re.findall(r"^```(.*)\n((?s:.*?))^```$", page.read_text(), re.M)]


def furnish(tpool):
    folder = tpool.home / "bin"
    folder.mkdir()
    for path in [*(folder / name for name in COMMANDS), *(tpool.work / name for name in SCRIPTS)]:
        path.write_text("#!/bin/sh\n")
        path.chmod(0o755)
    for name in FILES:
        (tpool.work / name).write_text(name)
    tpool.env["PATH"] = f"{folder}:{program('tpoold').parent}:{tpool.env['PATH']}"


def as_script(tpool, info, text):
    """Shell text for a block, and a pattern for what that prints."""
    if info == ["sh", "tested"]:
        return f"{{\n{text}}} >&2\n", ""
    if info == ["console", "tested"]:
        lines = text.splitlines(keepends=True)
        shown = "".join(line for line in lines if not line.startswith("$ "))
        commands = "".join(line[2:] for line in lines if line.startswith("$ "))
        return f"{{\n{commands}}} 2>&1\n", ".*".join(map(re.escape, shown.split("…")))
    if info[1:] and info[1].startswith("file="):
        name = info[1].removeprefix("file=")
        target = tpool.config if name == tpool.config.name else name
        return f"cat > '{target}' <<'END OF FILE'\n{text}END OF FILE\n", ""
    return "", ""


@pytest.mark.parametrize("page", [page for page in PAGES if any(
    "tested" in info for info, _ in blocks(page))], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(tpool, page):
    furnish(tpool)
    scripts, patterns = zip(*(as_script(tpool, info, text) for info, text in blocks(page)))
    printed = tpool.run("bash", "-euo", "pipefail", "-c", "".join(scripts)).stdout.decode()
    assert re.fullmatch("".join(patterns), printed, re.DOTALL), printed
    assert not [job for job in tpool.call("job.list")["jobs"] if job.get("unstarted")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_is_left_out_by_accident(instance, page):
    for info, text in blocks(page):
        if info in (["sh"], ["console"]):
            assert not re.search(r"\btpctl\b", text), f"mark this tested or untested:\n{text}"
        if info in (["yaml"], ["yaml", "file=tpoold.yaml"]):
            instance.run(program("tpoold"), "--check", "--config", instance.write_config(text))


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
