"""What end-to-end tests share. The fixtures are in fixtures.py, and the job's steps in testjob.c.

    def test_cancel(tpool):
        gate = tpool.gate()
        job = tpool.submit(*gate.command("out", "never printed"))
        [pid] = gate.wait_arrived()
        tpool.ctl("cancel", job)
        assert tpool.job(job)["state"] == "cancelled" and not alive(pid)
        assert tpool.ctl("await", job, code=123).stdout == b""
"""

from .gate import Gate, Trace
from .instance import Instance
from .processes import alive
from .programs import job_command, pattern, program
from .rpc import Connection, RpcError, from_wire, id_list, to_wire
from .waiting import PATIENCE, wait_until

__all__ = [
    "PATIENCE", "Connection", "Gate", "Instance", "RpcError", "Trace", "alive", "from_wire",
    "id_list", "job_command", "pattern", "program", "to_wire", "wait_until",
]
