"""The manual's first example works as printed on the cluster of ./dev cluster."""

import re

from support.cluster import Cluster
from support.programs import SOURCE, program


def test_the_first_example(scratch, instance):
    cluster = Cluster(scratch / "slurm")
    instance.env |= cluster.env
    instance.start()
    example = re.search(r"```sh.*?\n(.*?)```", (SOURCE / "docs/slurm.md").read_text(), re.S)[1]
    assert "seq 100000" in example
    simulate = scratch / "simulate"
    simulate.write_text("#!/bin/sh\necho $1 $SLURM_JOB_PARTITION\n")
    simulate.chmod(0o755)
    done = instance.run("sh", "-ec", example.replace("seq 100000", "seq 3"), cwd=scratch,
                        env={"PATH": f"{program('tpctl').parent}:/usr/bin:/bin"})
    assert done.stdout == b"1 short\n2 short\n3 short\n"
    instance.ctl("shutdown")
    cluster.wait_empty()
    for daemon in cluster.daemons.values():
        daemon.poll()
