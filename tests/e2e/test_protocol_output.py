"""job.output and job.input."""

import json
import socket

from support import from_wire, job_command, pattern, wait_until

PIECE = 256 << 10


def test_output_is_read_in_pieces_from_any_offset(tpool):
    size = 2 * PIECE + 5
    job = tpool.enqueue(job_command("fill-out", size, "err", "small"))
    tpool.wait(job)
    for offset in (0, 1, PIECE, size - 1, size, size + 10):
        read = tpool.call("job.output", id=job, stdout=offset)
        assert from_wire(read["stdout"]["data"]) == pattern(size)[offset:offset + PIECE]
        assert (read["stdout"]["size"], read["attempt"], read["ended"]) == (size, 1, True)
        assert read["job"]["state"] == "succeeded" and "stderr" not in read
    assert tpool.call("job.output", id=job, stderr=2)["stderr"] == {"data": "all", "size": 5}


def test_waiting_for_output_follows_a_job_from_before_its_start(tpool):
    gate = tpool.gate()
    job = tpool.enqueue(job_command("out", "one", "gate", gate, "err", "two"), hold=True)
    assert not tpool.call("job.output", id=job, stdout=0)["ended"]
    first = tpool.rpc.send("job.output", id=job, stdout=0, wait=True)
    assert not tpool.rpc.answered(first)
    tpool.call("job.release", ids=[job])
    read = tpool.rpc.result(first)
    assert (read["stdout"]["data"], read["ended"]) == ("one", False)

    rest = tpool.rpc.send("job.output", id=job, stdout=3, wait=True)
    assert not tpool.rpc.answered(rest)
    gate.release()
    read = tpool.rpc.result(rest)
    assert (read["stdout"]["data"], read["ended"]) == ("", True)


def test_waiting_for_output_ends_when_the_job_is_cancelled_unrun(tpool):
    job = tpool.enqueue(["true"], hold=True)
    waiting = tpool.rpc.send("job.output", id=job, stdout=0, wait=True)
    tpool.call("job.cancel", ids=[job])
    assert tpool.rpc.result(waiting)["job"]["state"] == "cancelled"


def test_large_streams_come_as_descriptors(tpool):
    sizes = {"stdout": 4 * PIECE, "stderr": 3 * PIECE}
    job = tpool.enqueue(job_command("fill-out", sizes["stdout"], "fill-err", sizes["stderr"]))
    tpool.wait(job)
    client = tpool.connect()
    client.send("job.output", id=job, stdout=0, stderr=0, descriptor=True)
    first_byte, files, _, _ = socket.recv_fds(client.socket, 1, 2)
    read = json.loads(first_byte + client.socket.makefile("rb").readline())["result"]
    assert len(files) == 2
    for (stream, size), descriptor in zip(sizes.items(), files):
        assert read[stream] == {"data": "", "size": size, "descriptor": True}
        with open(descriptor, "rb") as file:
            assert file.read() == pattern(size)


def test_clean_deletes_the_output_files(tpool):
    def files():
        return [path for path in (tpool.dir / "output").rglob("*") if path.is_file()]

    tpool.wait(tpool.enqueue(job_command("fill-out", PIECE)))
    assert files()
    tpool.call("job.clean", all=True)
    wait_until(lambda: not files(), "the files to go")


def test_input_that_is_sent_again_is_delivered_once(tpool):
    job = tpool.enqueue(["cat"], interactive=True)
    for offset, data in [(0, b"ab"), (0, b"ab"), (1, b"b\xff\0")]:
        assert tpool.call("job.input", id=job, offset=offset, data=data) == {"closed": False}
    tpool.call("job.input", id=job, offset=4, data="end", end=True)
    assert from_wire(tpool.wait(job)["stdout"]) == b"ab\xff\0end"


def test_input_to_a_job_that_has_ended_reads_closed(tpool):
    job = tpool.enqueue(["true"], interactive=True)
    tpool.wait(job)
    assert tpool.call("job.input", id=job, offset=0, data="late")["closed"]


def test_input_to_a_job_that_is_not_interactive_reads_closed(tpool):
    job = tpool.enqueue(tpool.gate().command())
    assert tpool.call("job.input", id=job, offset=0, data="x")["closed"]
