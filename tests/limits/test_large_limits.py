"""The limits that take minutes or gigabytes to reach. `./dev limits` runs these."""

import time

from support import wait_until
from support.memory import MIB, cap_memory, status_bytes


def assert_refused(tpool, client, named, method, /, **params):
    start = time.monotonic()
    error = client.error(method, **params)
    assert error.kind == "limit" and named in error.message
    print(f"\n{error.message}: in {(time.monotonic() - start) * 1000:.0f} ms, "
          f"at a peak of {status_bytes(tpool, 'VmHWM') // MIB} MiB")


def test_unfinished_jobs(tpool):
    cap_memory(tpool, 2048 * MIB)
    tpool.call("pool.pause", name="default")
    for _ in range(200):
        tpool.call("job.submit_many", jobs=[{}] * 50_000, shared={"argv": ["true"]})
    assert_refused(tpool, tpool.rpc, "10000000 unfinished jobs", "job.submit", argv=["true"])
    tpool.call("job.cancel", ids=[1])
    assert tpool.enqueue(["true"]) == 10_000_001
    tpool.kill()


def test_dependencies(tpool):
    cap_memory(tpool, 256 * MIB)
    ids = tpool.call("job.submit_many", jobs=[{}] * 100_001,
                     shared={"argv": ["true"], "hold": True})["ids"]
    assert tpool.job(tpool.enqueue(["true"], after=ids[1:]))["after"] == ids[1:]
    assert_refused(tpool, tpool.rpc, "100000 dependencies", "job.submit", argv=["true"],
                   after=ids[1:], after_any=ids[:1])


def test_staged_batches(tpool):
    cap_memory(tpool, 1536 * MIB)
    batch = {"jobs": [{}] * 1000, "shared": {"argv": ["x" * 250_000]}, "more": True}
    for _ in range(4):
        tpool.connect().call("job.submit_many", **batch)
    assert_refused(tpool, tpool.rpc, "1024 MiB", "job.submit_many", **batch)


def test_pools(tpool):
    cap_memory(tpool, 64 * MIB)
    for first in range(1, 10_000, 101):
        calls = [tpool.rpc.send("pool.create", name=f"p{first + i}") for i in range(101)]
        assert all(map(tpool.rpc.result, calls))
    assert_refused(tpool, tpool.rpc, "10000 pools", "pool.create", name="more")


def test_workers(tpool):
    tpool.call("pool.create", name="wide", size=4096)
    tpool.rpc.socket.settimeout(300)
    assert tpool.call("pool.prestart", name="wide")["workers"] == 4096
    job = tpool.enqueue(["true"])
    wait_until(lambda: "limit of 4096 workers" in (tpool.job(job)["reason"] or ""), "the reason")
    print(f"\n{tpool.job(job)['reason']}: at a peak of {status_bytes(tpool, 'VmHWM') // MIB} MiB")
    tpool.call("pool.shutdown", name="wide")
    assert tpool.wait(job)["state"] == "succeeded"
