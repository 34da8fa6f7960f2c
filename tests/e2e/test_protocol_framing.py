"""Lines, calls and errors."""

import json
import socket

import pytest

MESSAGE_LIMIT = 16 << 20


def call_line(method, params, call_id=1):
    call = {"jsonrpc": "2.0", "id": call_id, "method": method, "params": params}
    return json.dumps(call).encode() + b"\n"


def test_a_bad_line_gets_an_error_and_harms_no_one(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command())
    waiting = tpool.rpc.send("job.await", id=job)
    client = tpool.connect()
    for line, code, kind in [
        (b"{not json", -32700, "parse"),
        (b'{"jsonrpc":"2.0","id":1,"method":"daemon.info"} trailing', -32700, "parse"),
        (b'"\xff\xfe"', -32700, "parse"),
        (b"\0", -32700, "parse"),
        (b"[" * 100_000, -32700, "parse"),
        (b"42", -32600, "request"),
        (b'[{"jsonrpc":"2.0","id":1,"method":"daemon.info"}]', -32600, "request"),
        (b'{"jsonrpc":"2.0","id":1}', -32600, "request"),
        (b'{"jsonrpc":"2.0","id":1,"method":7}', -32600, "request"),
        (b'{"jsonrpc":"1.0","id":1,"method":"daemon.info"}', -32600, "request"),
        (b'{"jsonrpc":"2.0","id":1,"method":"job.explode"}', -32601, "method"),
    ]:
        client.send_raw(line + b"\n")
        reply = client.receive()
        error = reply["error"]
        assert (error["code"], error["data"]["kind"]) == (code, kind), line[:60]
        assert reply["jsonrpc"] == "2.0" and reply["id"] in (None, 1)
        assert error["message"] and "\n" not in error["message"]
    assert client.call("daemon.info")["pid"] == tpool.daemon.pid
    gate.release()
    assert tpool.rpc.result(waiting)["state"] == "succeeded"


def test_a_wrong_parameter_is_named(tpool):
    for method, params, named in [
        ("job.submit", {}, "argv"),
        ("job.submit", {"argv": []}, "argv"),
        ("job.submit", {"argv": "true"}, "argv"),
        ("job.submit", {"argv": [7]}, "argv"),
        ("job.submit", {"argv": [b"nul\0inside"]}, "argv"),
        ("job.submit", {"argv": [{"base64": "!"}]}, "argv"),
        ("job.submit", {"argv": ["true"], "prioritty": 1}, "prioritty"),
        ("job.submit", {"argv": ["true"], "priority": "high"}, "priority"),
        ("job.submit", {"argv": ["true"], "cwd": "relative"}, "cwd"),
        ("job.submit", {"argv": ["true"], "timeout": "soon"}, "timeout"),
        ("job.submit", {"argv": ["true"], "timeout": -1}, "timeout"),
        ("job.submit", {"argv": ["true"], "set_env": ["no equals sign"]}, "set_env"),
        ("job.get", {}, "id"),
        ("job.get", {"id": 1.5}, "id"),
        ("job.cancel", {"state": "sleepy"}, "state"),
        ("daemon.info", {"verbose": True}, "verbose"),
    ]:
        error = tpool.rpc.error(method, **params)
        assert (error.code, error.kind) == (-32602, "invalid"), params
        assert named in error.message
    assert tpool.call("job.select", all=True)["ids"] == []


def test_a_repeated_parameter_is_named(tpool):
    tpool.rpc.send_raw(b'{"jsonrpc":"2.0","id":1,"method":"job.submit",'
                       b'"params":{"argv":["true"],"argv":["false"]}}\n')
    assert "argv" in tpool.rpc.receive()["error"]["message"]


def test_parameters_by_position_are_refused(tpool):
    tpool.rpc.send_raw(call_line("job.get", [1]))
    assert tpool.rpc.receive()["error"]["code"] in (-32600, -32602)


def test_the_id_comes_back_as_it_was_sent(tpool):
    for call_id in (0, -5, 2**53 + 1, "text ☃", ""):
        tpool.rpc.send_raw(call_line("daemon.info", {}, call_id))
        assert tpool.rpc.receive()["id"] == call_id


def test_a_call_without_id_is_done_and_not_answered(tpool):
    client = tpool.connect()
    client.send_raw(b'{"jsonrpc":"2.0","method":"job.explode"}\n'
                    b'{"jsonrpc":"2.0","method":"job.submit","params":{"argv":["true"]}}\n')
    call = client.send("job.submit", argv=["true"])
    client.socket.shutdown(socket.SHUT_WR)
    assert client.receive()["id"] == call
    assert client.receive() is None
    assert len(tpool.call("job.list")["jobs"]) == 2


def test_a_line_may_come_in_pieces_and_end_in_crlf(tpool):
    client = tpool.connect()
    line = '{"jsonrpc":"2.0","id":1,"method":"job.submit","params":{"argv":["echo","☃"]}}\r\n'
    for byte in line.encode():
        client.send_raw(bytes([byte]))
        tpool.call("daemon.info")
    assert tpool.wait(client.result(1)["id"])["stdout"] == "☃\n"


def test_calls_are_answered_as_they_finish(tpool):
    gates = [tpool.gate(), tpool.gate()]
    calls = [tpool.rpc.send("job.await", id=job)
             for job in [tpool.enqueue(gate.command()) for gate in gates]]
    for gate, call in reversed(list(zip(gates, calls))):
        gate.release()
        assert tpool.rpc.receive()["id"] == call


def test_pipelined_submits_are_admitted_in_order(tpool):
    calls = [tpool.rpc.send("job.submit", argv=["true"], hold=True) for _ in range(300)]
    jobs = [tpool.rpc.result(call)["id"] for call in calls]
    assert jobs == sorted(set(jobs))


def test_a_half_closed_connection_gets_its_answers_and_then_the_end(tpool):
    gate, client = tpool.gate(), tpool.connect()
    waiting = client.send("job.await", id=tpool.enqueue(gate.command()))
    submit = client.send("job.submit", argv=["true"])
    client.socket.shutdown(socket.SHUT_WR)
    assert client.result(submit)["id"]
    gate.release()
    assert client.result(waiting)["state"] == "succeeded"
    assert client.receive() is None


def test_a_client_that_leaves_in_mid_call_harms_nothing(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(gate.command("out", "done"))
    with tpool.connect() as client:
        client.call("job.watch", ids=[job])
        client.call("events.subscribe")
        client.send("job.take")
        client.send("job.await", id=job, timeout=100)
        client.send("job.output", id=job, stdout=0, wait=True)
        client.send("job.submit", argv=["true"])
        client.send_raw(b'{"jsonrpc":"2.0","id":')
    tpool.call("daemon.info")
    gate.release()
    assert tpool.wait(job)["stdout"] == "done"


def test_a_message_at_the_limit_is_taken(tpool):
    line = call_line("daemon.info", {})
    tpool.rpc.send_raw(b" " * (MESSAGE_LIMIT - len(line)) + line)
    assert "result" in tpool.rpc.receive()


def test_a_message_past_the_limit_is_refused_before_its_end(tpool):
    client = tpool.connect()
    try:
        client.send_raw(b" " * (MESSAGE_LIMIT + 4096))
    except BrokenPipeError:
        pass
    error = client.receive()["error"]
    assert (error["code"], error["data"]["kind"]) == (7, "limit")
    assert "16" in error["message"]
    assert tpool.wait(tpool.enqueue(["true"]))["state"] == "succeeded"


@pytest.mark.parametrize("method, params, code, kind, named", [
    ("job.get", {"id": 99}, 1, "unknown-job", "99"),
    ("job.await", {"id": 99}, 1, "unknown-job", "99"),
    ("job.output", {"id": 99, "stdout": 0}, 1, "unknown-job", "99"),
    ("job.cancel", {"ids": [99]}, 1, "unknown-job", "99"),
    ("job.submit", {"argv": ["true"], "after": [99]}, 1, "unknown-job", "99"),
    ("job.submit", {"argv": ["true"], "pool": "nowhere"}, 2, "unknown-pool", "nowhere"),
])
def test_what_does_not_exist_is_named(tpool, method, params, code, kind, named):
    error = tpool.rpc.error(method, **params)
    assert (error.code, error.kind) == (code, kind)
    assert named in error.message
