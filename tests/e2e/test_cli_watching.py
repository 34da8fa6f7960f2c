"""tpctl events, metrics and timeline."""

import json
import select
import shutil
import signal
from xml.etree import ElementTree

import pytest

from support import job_command, wait_until

SVG = "{http://www.w3.org/2000/svg}"


def await_subscription(tpool, child, pool="default"):
    def poke():
        tpool.call("pool.pause", name=pool)
        tpool.call("pool.resume", name=pool)
        return select.select([child.stdout], [], [], 0)[0]
    wait_until(poke, "a first event")


def test_events_tell_each_change_of_their_pool_at_once(tpool):
    tpool.ctl("pool", "create", "mine")
    child = tpool.spawn_ctl("events", "-p", "mine")
    await_subscription(tpool, child, "mine")
    tpool.ctl("run", "true")
    job = tpool.submit("-p", "mine", "--hold", *job_command("exit", 3))
    tpool.ctl("release", job)
    seen = []
    while not seen or seen[-1]["state"] != "failed":
        seen += [event for event in [json.loads(child.stdout.readline())] if event["type"] == "job"]
    assert {event["id"] for event in seen} == {job} and seen[-1]["exit_code"] == 3
    assert [seen[0]["state"], seen[-2]["state"]] == ["waiting", "running"]
    child.stdout.close()
    tpool.ctl("run", "-p", "mine", "true")
    assert child.wait() == -signal.SIGPIPE


def test_events_can_stop_at_a_count(tpool):
    child = tpool.spawn_ctl("events", "-n", 1)
    await_subscription(tpool, child)
    assert json.loads(tpool.finish(child).stdout)["type"] == "pool"


@pytest.fixture
def busy(instance):
    tpool = instance.start(config="{resources: {cpu: 3}, pools: {a.b-c: {size: 1, need: cpu=2}}}")
    tpool.ctl("run", "-p", "a.b-c", "false", code=1)
    gate = tpool.gate()
    for _ in range(3):
        tpool.submit("-p", "a.b-c", *gate.command())
    gate.wait_arrived()
    return tpool


def test_metrics_give_the_counts(busy):
    assert set(busy.ctl("metrics").stdout.decode().splitlines()) >= {
        'tpool_pool_active_workers{pool="a.b-c"} 1',
        'tpool_pool_queued_jobs{pool="a.b-c"} 2',
        'tpool_pool_completed_runs_total{pool="a.b-c"} 1',
        'tpool_pool_finished_jobs{pool="a.b-c",state="failed"} 1',
        'tpool_pool_finished_jobs{pool="default",state="failed"} 0',
        'tpool_resource_used_units{resource="cpu"} 2'}


@pytest.mark.skipif(not shutil.which("promtool"), reason="no promtool; ./dev test fetches it")
def test_metrics_pass_promtool(busy):
    busy.run(shutil.which("promtool"), "check", "metrics", input=busy.ctl("metrics").stdout)


def titles(picture):
    return [title.text for title in ElementTree.fromstring(picture).iter(f"{SVG}title")]


def test_a_timeline_has_every_attempt_and_keeps_text_as_text(tpool):
    name = "</title><script>&\"\x1b\uffff".encode() + b"\xff"
    job = tpool.submit("--name", name, "--retries", 1, "--backoff", 0, "-c",
                       'sleep 0.2; [ "$TPOOL_ATTEMPT" = 2 ]')
    tpool.ctl("await", job)
    tpool.submit("--hold", "true")
    picture = tpool.ctl("timeline").stdout
    label = '1 </title><script>&"\\x1b?\\xff\n'
    assert sorted(title.split(",")[0] for title in titles(picture)) == [
        label + "failed", label + "succeeded"]
    assert b"2 runs on" in picture and b">default-worker-1<" in picture
    assert b"nothing to draw" in tpool.ctl("timeline", 2, code=125).stderr
    assert b"nothing to draw" in tpool.ctl("timeline", "--since", "0.001ms", code=125).stderr


def test_a_timeline_tells_how_each_attempt_ended_whatever_became_of_the_job(tpool):
    def endings(job):
        return [title.split("\n")[1].split(",")[0]
                for title in titles(tpool.ctl("timeline", job).stdout)]
    slow = ["--retries", 1, "--timeout", "100ms", *tpool.gate().command()]
    twice, once = tpool.submit("--backoff", 0, *slow), tpool.submit("--backoff", "1h", *slow)
    tpool.ctl("await", twice, code=124)
    assert endings(twice) == ["timed-out"] * 2
    wait_until(lambda: tpool.job(once)["state"] == "waiting", "the backoff")
    assert endings(once) == ["timed-out"]
    tpool.ctl("cancel", once)
    assert endings(once) == ["timed-out"]


def test_a_crowded_timeline_stays_small_and_hides_no_failure(tpool):
    tpool.ctl("pool", "create", "brief", "--size", 4, "--core-timeout", "--keep-alive", "1h")
    tpool.ctl("pool", "create", "fresh", "--core", 0, "--max", 4, "--eager", "--keep-alive", 0)
    tpool.ctl("map", "-p", "brief", "--range", "1-1000", "test", "500", "!=", code=1)
    tpool.ctl("map", "-p", "fresh", "--range", "1-250", "true")
    picture = tpool.ctl("timeline").stdout
    assert b"1250 runs on" in picture and int(ElementTree.fromstring(picture).get("height")) < 1400
    assert sum(int(title.split()[0]) if " started; " in title else 1
               for title in titles(picture)) == 1250
    assert sum("failed" in title for title in titles(picture)) == 1
