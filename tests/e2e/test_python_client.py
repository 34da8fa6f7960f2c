"""The Python client, against a real daemon."""

import asyncio
import concurrent.futures
import os
import pickle
import signal
import sys

import pytest

from support import PATIENCE, alive, job_command, pattern
from support.programs import SOURCE

sys.path.insert(0, str(SOURCE / "client/python"))
from tpool import Client, Error, JobError  # noqa: E402


@pytest.fixture
def client(instance, monkeypatch):
    for name, value in instance.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("TPOOL_SOCKET", raising=False)
    monkeypatch.delenv("TPOOL_JOB_MARK", raising=False)
    monkeypatch.chdir(instance.work)
    made = Client()
    yield made
    made.close()


def test_it_starts_the_daemon_and_passes_bytes_folder_and_environment(client, instance):
    job = client.submit(["sh", "-c", 'printf %s "$1$V"; pwd >&2', "sh", b"\xff"],
                        set_env={"V": os.fsdecode(b"\xfe")}).result(PATIENCE)
    assert (job.stdout, job.stderr, job.exit_code) == (b"\xff\xfe", b"%s\n" % instance.work, 0)


def test_each_submit_has_the_environment_of_its_moment(tpool, client, monkeypatch):
    for value in "ab":
        monkeypatch.setenv("V", value)
        assert client.submit(["printenv", "V"]).result(PATIENCE).stdout.decode() == f"{value}\n"


def test_large_output_is_whole_after_the_block(tpool, client):
    with client:
        future = client.submit(job_command("fill-out", 600_000))
    assert future.done() and future.result().stdout == pattern(600_000)


def test_failures_are_exceptions(tpool, client):
    with pytest.raises(JobError, match="exited with 3") as raised:
        client.submit(["sh", "-c", "exit 3"]).result(PATIENCE)
    assert raised.value.job.exit_code == 3
    assert client.submit(["false"], check=False).result(PATIENCE).state == "failed"
    with pytest.raises(Error, match="nowhere") as refused:
        client.submit(["true"], pool="nowhere")
    assert refused.value.kind == "unknown-pool"
    assert client.future(999).exception(PATIENCE).kind == "unknown-job"
    with pytest.raises(TypeError):
        client.submit("echo hi")


def test_a_job_error_is_pickled_with_its_output(tpool, client):
    error = client.submit(["sh", "-c", "head -c 100000 /dev/zero; exit 3"]).exception(PATIENCE)
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.job.exit_code, copy.job.stdout) == (str(error), 3, bytes(100_000))


def test_a_killed_future_is_done_even_for_a_callback(tpool, client):
    gate, seen = tpool.gate(), concurrent.futures.Future()
    first, second = client.submit(gate.command()), client.submit(tpool.gate().command())
    # The callback holds up the thread that resolves futures.
    first.add_done_callback(lambda _: seen.set_result((second.kill(), second.cancelled())))
    gate.wait_arrived()
    gate.release()
    assert seen.result(PATIENCE) == (None, True)


def test_as_completed_and_asyncio(tpool, client):
    gate = tpool.gate()
    slow, quick = client.submit(gate.command()), client.submit(["true"])
    order = concurrent.futures.as_completed([slow, quick], PATIENCE)
    assert next(order) is quick
    gate.release()
    assert next(order) is slow

    async def main():
        return await asyncio.wrap_future(client.submit(["echo", "hi"], after=slow))
    assert asyncio.run(main()).stdout == b"hi\n"


def test_cancel_takes_a_waiting_job_and_kill_a_running_one(tpool, client):
    gate = tpool.gate()
    running, held = client.submit(gate.command()), client.submit(["true"], hold=True)
    [pid] = gate.wait_arrived()
    assert held.cancel() and not running.cancel() and running.running()
    running.kill()
    assert not concurrent.futures.wait([running, held], PATIENCE).not_done
    assert running.cancelled() and not alive(pid) and tpool.job(held.id)["state"] == "cancelled"


def test_a_callback_may_submit(tpool, client):
    gate, second = tpool.gate(), concurrent.futures.Future()
    client.submit(gate.command()).add_done_callback(
        lambda _: second.set_result(client.submit(["echo", "next"])))
    gate.release()
    assert second.result(PATIENCE).result(PATIENCE).stdout == b"next\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_future_outlives_the_daemon(tpool, client, number):
    gate = tpool.gate()
    future = client.submit(gate.command("out", "done"))
    gate.wait_arrived()
    tpool.stop(number)
    if number == signal.SIGTERM:
        tpool.start()
    gate.release()
    assert future.result(PATIENCE).stdout.strip() == b"done" and len(gate.pids()) == 1


def test_a_block_waits_for_what_callbacks_submit(tpool, client):
    gate, chained = tpool.gate(), []

    def chain(_):
        if len(chained) < 3:
            chained.append(client.submit(["sleep", "0.05"]))
            chained[-1].add_done_callback(chain)

    with client:
        client.submit(gate.command()).add_done_callback(chain)
        gate.wait_arrived()
        gate.release()
    assert [future.result(0).state for future in chained] == ["succeeded"] * 3
