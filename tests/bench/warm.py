"""Python jobs forked from a loaded interpreter, against starting one for each."""

import sys

from support import Instance

from . import ours
from .harness import Bench, Target, at_least, scenario
from .throughput import piped_rate

COMMAND = f"{sys.executable} script.py"
STANDARD_MODULES = "json argparse decimal csv urllib.request"
STANDARD_WORK = "import sys\nprint(json.dumps({'item': sys.argv[1]}))"


def compare(bench: Bench, modules: str, work: str, targets: dict[str, Target],
            earlier_jobs: int = 0) -> None:
    count = bench.scaled(500)

    def rate(instance: Instance, runner: str) -> float:
        (instance.work / "script.py").write_text(f"import {', '.join(modules.split())}\n{work}\n")
        return piped_rate(instance, count, f"{runner} {COMMAND}")

    def warm(instance: Instance) -> float:
        tpool = ours.start(instance)
        tpool.call("pool.set", name="default", warm=f"{sys.executable} -m tpool.warm {modules}")
        if earlier_jobs:
            piped_rate(tpool, earlier_jobs, f"tpctl map -- {sys.executable} -c pass")
        measured = rate(tpool, "tpctl map --")
        assert all(tpool.job(earlier_jobs + job)["warm"] for job in range(1, count + 1))
        return measured

    bench.compare("jobs/s", {
        "tpool": bench.afresh(warm), "xargs -P2": bench.afresh(rate, "xargs -P2 -n1")}, targets)


@scenario
def warm_python(bench: Bench) -> None:
    """500 runs of a script with five standard imports, on a new warm pool of 2"""
    compare(bench, STANDARD_MODULES, STANDARD_WORK, {"xargs -P2": at_least(20)})


@scenario
def warm_loaded(bench: Bench) -> None:
    """the same 500 runs on a warm pool of 2 whose workers have each run a job"""
    compare(bench, STANDARD_MODULES, STANDARD_WORK, {"xargs -P2": at_least(20)}, earlier_jobs=2)


@scenario
def warm_numpy(bench: Bench) -> None:
    """500 runs of a script that imports numpy, on a new warm pool of 2"""
    compare(bench, "numpy", "import sys\nprint(numpy.arange(int(sys.argv[1])).sum())", {})
