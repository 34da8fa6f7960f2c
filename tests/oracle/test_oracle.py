import contextlib
import os

import pytest

from .executors import Jdk, Tpool
from .script import Script

SCRIPTS = int(os.environ.get("TPOOL_ORACLE_SCRIPTS", 60))
FIRST_SEED = int(os.environ.get("TPOOL_ORACLE_SEED", 1))


class Disagreement(AssertionError):
    pass


def compare(jdk, pool, seed):
    """Returns every state of a job or of the pool that the script reached."""
    story, reached = [f"seed {seed}:"], set()
    with contextlib.closing(pool):
        for step, expected in Script(seed, jdk).play():
            story.append(" ".join(map(str, step)))
            seen = pool.do(step)
            if seen != expected:
                story += [f"{key}: the JDK has {expected[key]}, tpoold has {seen[key]}"
                          for key in expected if seen[key] != expected[key]]
                raise Disagreement("\n".join(story))
            reached |= {*seen["jobs"], seen["state"]}
    assert seen["state"] == "terminated"
    pool.instance.call("pool.remove", name=pool.name)
    return reached


@pytest.mark.timeout(180 + 2 * SCRIPTS)
def test_tpoold_agrees_with_the_jdk(tpool):
    jdk, reached = Jdk(tpool), set()
    for seed in range(FIRST_SEED, FIRST_SEED + SCRIPTS):
        reached |= compare(jdk, Tpool(tpool, f"script-{seed}"), seed)
    if SCRIPTS >= 50:
        assert reached == {"queued", "running", "caller-runs", "succeeded", "cancelled",
                           "discarded", "rejected", "shutdown", "terminated"}


def test_a_pool_with_other_rules_is_caught(tpool):
    jdk = Jdk(tpool)
    for other in {"eager": True}, {"queue": 4}, {"on_full": "discard"}, {"keep_alive": 3600}:
        with pytest.raises(Disagreement):
            for seed in range(100):
                compare(jdk, Tpool(tpool, f"{min(other)}-{seed}", **other), seed)
