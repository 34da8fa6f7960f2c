"""tpctl batch."""

import json

import pytest

PIPELINE = """\
# The last stage comes first.
- name: join
  command: cat a b
  after: part
- {name: part, command: echo 1 > a, after: [start]}
- {name: part, command: [sh, -c, 'echo "$0" > b', 010], after: start}
- name: start
  command: ["true"]
"""
PIPELINE_LINES = """\
// The last stage comes first.
{"name": "join", "command": "cat a b", "after": "part"}

{"name": "part", "command": "echo 1 > a", "after": ["start"]}
{"name": "part", "argv": ["sh", "-c", "echo \\"$0\\" > b", "010"], "after": "start"}
{"name": "start", "command": ["true"]}
"""


def batch(tpool, text, *flags):
    return [int(word) for word in tpool.ctl("batch", *flags, "-", input=text).stdout.split()]


@pytest.mark.parametrize("text", [PIPELINE, PIPELINE_LINES], ids=["yaml", "json"])
@pytest.mark.parametrize("saved", [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n" + text.rstrip(),
], ids=["clean", "windows", "loose"])
def test_a_graph_runs_in_order_and_ids_follow_the_file(tpool, text, saved):
    (tpool.work / "jobs").write_bytes(saved(text).encode())
    jobs = tpool.ctl_json("batch", "--json", "jobs")
    assert [(job["id"], job["name"]) for job in jobs] == [
        (1, "join"), (2, "part"), (3, "part"), (4, "start")]
    assert tpool.ctl("await", 1).stdout == b"1\n010\n"
    assert tpool.job(1)["after"] == [2, 3]


@pytest.mark.parametrize("text", [
    "jobs:\n- {command: 'pwd; echo $A $B $C', cwd: sub, env: {B: job}, Max_Output: 1K, after: 2}",
    '{"command": "pwd; echo $A $B $C", "cwd": "sub", "env": "B=job", "max-output": "1K",'
    ' "after": 2}',
])
def test_keys_are_the_flags_and_flags_are_defaults(tpool, text):
    (tpool.work / "sub").mkdir()
    first, second = tpool.submit("true"), tpool.submit("true")
    [job] = batch(tpool, text, "--env", "A=flag", "--env", "B=flag", "--max-output", "5",
                  "--priority", 3, "--after", first)
    assert tpool.ctl("await", job).stdout == f"{tpool.work}/sub\nflag job\n".encode()
    stored = tpool.job(job)
    assert (stored["priority"], stored["max_output"]) == (3, 1024)
    assert sorted(stored["after"]) == [first, second]


@pytest.mark.parametrize("text, line, cause", [
    ("- command: a\n- command: b\n  after: nobody", 2, "'nobody'"),
    ("- command: a\n- {name: x, command: b, after: y}\n- {name: y, command: c, after: x}",
     2, "cycle"),
    ("- command: a\n- command: b\n  timeuot: 1", 3, "timeout"),
    ("- command: a\n- command: b\n  timeout: soon", 3, "soon"),
    ("- command: a\n- name: b", 2, "needs 'command'"),
    ("- command: a\n-", 2, "needs 'command'"),
    ("- command: a\n- {command: b, pool: nowhere}", 2, "nowhere"),
    ("- command: a\n- {command: b, after: 99}", 2, "99"),
    ("- command: a\n- {command: b, delay: 1, at: '10:00'}", 2, "together"),
    ("- command: a\n- {command: b, argv: [c]}", 2, "together"),
    ("echo hi\n", 1, "list of jobs"),
    ('{"command": "a"}\n\n{"command": "b", "after": "nobody"}', 3, "'nobody'"),
    ('{"command": "a"}\n{"command": "b"', 2, "JSON"),
    ('{"command": "a"}\n["b"]', 2, "JSON"),
    ('{"command": "a"}\n{"command": "b", "retrys": 1}', 2, "retries"),
    ('{"command": "a"}\n{"command": ["sleep", 1]}', 2, "item 2"),
    ('{"command": "a"}\n{"command": "b\\u0000c"}', 2, "NUL"),
    ('{"command": "a", "after_any": 1, "after-any": 2}', 1, "twice"),
])
def test_a_fault_names_its_line_and_nothing_is_submitted(tpool, text, line, cause):
    (tpool.work / "jobs").write_text(text)
    outcome = tpool.ctl("batch", "jobs", code=125)
    [message] = outcome.stderr.decode().splitlines()
    assert message.startswith(f"tpctl: jobs:{line}: ") and cause in message
    assert outcome.stdout == b"" and tpool.call("job.list")["jobs"] == []


def test_a_file_larger_than_a_message_is_still_all_or_none(tpool):
    lines = [json.dumps({"name": f"n{i}", "command": ["true", "x" * 9000], "hold": True,
                         "after": [f"n{i + 1}"] if i < 1999 else []}) for i in range(2000)]
    spoiled = "\n".join([*lines, '{"command": "a", "after": "nobody"}'])
    assert b"stdin:2001: " in tpool.ctl("batch", "-", input=spoiled, code=125).stderr
    assert tpool.call("job.list")["jobs"] == []
    ids = batch(tpool, "\n".join(lines))
    assert len(ids) == 2000 and tpool.job(ids[0])["after"] == [ids[1]]


def test_a_batch_that_does_not_fit_is_refused_whole(tpool):
    tpool.ctl("pool", "create", "small", "--size", 1, "--queue", 1)
    tpool.ctl("batch", "-p", "small", "-", input="- command: a\n" * 3, code=75)
    assert tpool.call("job.list")["jobs"] == []


def test_keys_make_a_second_run_harmless(tpool):
    text = "- {command: 'true', key: a}\n- {command: 'true', key: b}\n"
    assert batch(tpool, text) == batch(tpool, text) == [1, 2]
    longer = tpool.ctl_json("batch", "--json", "-", input="- command: 'true'\n" + text)
    assert [job["id"] for job in longer] == [3, 1, 2]
    assert b"--key" in tpool.ctl("batch", "--key", "k", "-", input=text, code=125).stderr


def test_empty_and_unreadable_files(tpool):
    assert b"has no jobs" in tpool.ctl("batch", "-", input="# nothing\n").stderr
    assert b"cannot read gone" in tpool.ctl("batch", "gone", code=125).stderr
    assert b"Is a directory" in tpool.ctl("batch", ".", code=125).stderr
