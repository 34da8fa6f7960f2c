"""The other tests are only as good as their fixtures."""

import subprocess

from support import Gate, alive, job_command, pattern, processes


def test_a_gate_holds_its_job_until_released(scratch):
    gate = Gate(scratch / "gate")
    job = subprocess.Popen(gate.command("fill-out", 70000, "exit", 3), stdout=subprocess.PIPE)
    assert gate.wait_arrived() == [job.pid]
    assert job.poll() is None
    gate.release()
    assert job.communicate()[0] == pattern(70000)
    assert job.returncode == 3


def test_teardown_ends_a_process_that_detached(scratch):
    gate = Gate(scratch / "gate")
    subprocess.run(job_command("child", "setsid", "ignore", 15, "gate", gate, "end"), check=True)
    [orphan] = gate.wait_arrived()
    assert alive(orphan)
    processes.end_descendants()
    assert not alive(orphan)
