"""Limits, and clients that behave badly. The daemon runs under a cap on memory, and another client
must be served meanwhile. The limits that take long are in tests/limits."""

import contextlib
import json
import resource
import select

import pytest

from support import RpcError, wait_until
from support.memory import MIB, cap_memory


def line(method, call=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": call, "method": method, "params": params},
                      separators=(",", ":")).encode() + b"\n"


def assert_serves(tpool):
    assert tpool.wait(tpool.enqueue(["true"]))["state"] == "succeeded"


def assert_limit(reply, named):
    assert reply["error"]["data"]["kind"] == "limit" and named in reply["error"]["message"]


def flood(tpool, client, data):
    """Sends without reading, until the daemon takes no more though it serves another client."""
    stream = memoryview(data * (1 + 65536 // len(data)))
    client.socket.setblocking(False)
    sent = refusals = 0
    while refusals < 20:
        try:
            sent += client.socket.send(stream[sent % len(stream):])
            refusals = 0
        except BlockingIOError:
            tpool.call("pool.get", name="default")
            refusals += 1
        assert sent < 64 * MIB, "the daemon reads on though no answer is taken"
    client.socket.settimeout(60)


@pytest.fixture
def many_files():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    if before[1] < 4500:
        pytest.skip("needs a hard 'ulimit -n' of 4500")
    resource.setrlimit(resource.RLIMIT_NOFILE, (before[1], before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("data", [
    b"x\n", line("daemon.info"), line("job.get", id=1), line("job.list"), line("job.overview"),
    line("events.subscribe"), line("job.output", id=2**40, stdout=0),
], ids=["junk", "info", "get", "list", "overview", "subscribe", "output"])
def test_a_client_that_never_reads_costs_little(tpool, data):
    tpool.enqueue(["true", "x" * MIB], hold=True)
    cap_memory(tpool, 64 * MIB)
    client = tpool.connect()
    flood(tpool, client, data)
    assert_serves(tpool)
    assert client.receive()["jsonrpc"] == "2.0"


def test_pipelined_reads_of_a_large_job_are_all_answered(tpool):
    job = tpool.enqueue(["true", "x" * (MIB // 2)], hold=True)
    tpool.rpc.send_raw(b"".join(line("job.get", call, id=job) for call in range(30)))
    assert sorted(tpool.rpc.receive()["id"] for _ in range(30)) == list(range(30))


def test_a_line_without_end_costs_one_message(tpool):
    cap_memory(tpool, 64 * MIB)
    client = tpool.connect()
    for _ in range(128):
        client.send_raw(b"x" * MIB)
    assert_limit(client.receive(), "16 MiB")
    client.send_raw(b"\n")
    assert client.call("daemon.info")


def test_the_unfinished_lines_of_all_clients_are_bounded(tpool):
    cap_memory(tpool, 600 * MIB)
    clients = [tpool.connect() for _ in range(18)]
    for client in clients:
        client.send_raw(b"x" * (15 * MIB))
    assert_serves(tpool)
    ready = wait_until(lambda: select.select([c.socket for c in clients], [], [], 0)[0], "refusal")
    assert_limit(next(c for c in clients if c.socket in ready).receive(), "all clients")


@pytest.mark.parametrize("tail", [b"[]," * (3 * MIB) + b"1", b"0." + b"1" * (9 * MIB)],
                         ids=["lists", "number"])
def test_a_message_of_too_many_values(tpool, tail):
    cap_memory(tpool, 400 * MIB)
    tpool.rpc.send_raw(b"[" + b"[]," * 1_600_000 + tail + b"]\n")
    assert_limit(tpool.rpc.receive(), "once parsed")
    assert_serves(tpool)


def test_the_length_of_an_id(tpool):
    tpool.rpc.send_raw(line("daemon.info", "x" * 256) + line("daemon.info", "x" * 257))
    assert "result" in tpool.rpc.receive()
    assert_limit(tpool.rpc.receive(), "256 bytes")


def test_the_number_of_waiting_calls(tpool):
    job = tpool.enqueue(["true"], hold=True)
    cap_memory(tpool, 128 * MIB)
    client = tpool.connect()
    client.send_raw(line("job.await", id=job) * 100_000 + line("job.await", 2, id=job))
    reply = client.receive()
    assert reply["id"] == 2
    assert_limit(reply, "100000 calls")
    assert_serves(tpool)


def test_the_size_of_waiting_calls(tpool):
    job = tpool.enqueue(["cat"], hold=True, interactive=True)
    cap_memory(tpool, 128 * MIB)
    client = tpool.connect()
    client.send_raw(line("job.input", id=job, data="x" * 65536) * 1025)
    assert_limit(client.receive(), "64 MiB")
    assert_serves(tpool)


def test_the_number_of_subscriptions(tpool):
    for _ in range(64):
        tpool.call("events.subscribe")
    assert "64 subscriptions" in tpool.rpc.error("events.subscribe").message


def test_shared_fields_cannot_blow_up_batches(tpool):
    tpool.call("pool.create", name="full", size=1, queue=0, on_full="block", paused=True)
    cap_memory(tpool, 400 * MIB)
    shared = {"argv": ["true", "x" * 50_000], "pool": "full"}
    flood(tpool, tpool.connect(), line("job.submit_many", jobs=[{}] * 400, shared=shared,
                                       partial=True))
    assert_serves(tpool)
    error = tpool.rpc.error("job.submit_many", jobs=[{}] * 6000, shared=shared, more=True)
    assert error.kind == "limit" and "256 MiB" in error.message


def test_the_size_of_a_config(instance):
    instance.start(config=b"#" * (MIB - 1) + b"\n")
    instance.write_config(b"#" * MIB + b"\n")
    assert "1 MiB" in instance.rpc.error("daemon.reload").message


def test_4000_waiters_are_answered_and_connection_4097_is_refused(tpool, many_files):
    job = tpool.enqueue(["true"], hold=True)
    cap_memory(tpool, 64 * MIB)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(tpool.connect()) for _ in range(4095)]
        for client in clients[:4000]:
            client.send("job.await", id=job)
        clients[-1].call("daemon.info")
        with pytest.raises(RpcError, match="4096 connections"):
            tpool.connect().result(1)
        tpool.call("job.release", ids=[job])
        assert {client.result(1)["state"] for client in clients[:4000]} == {"succeeded"}
