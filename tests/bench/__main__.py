import argparse
import importlib
import os
import platform
import re
import sys
from pathlib import Path

from support import processes
from support.programs import BUILD

from .harness import SCENARIOS, Bench

for module in ("throughput", "latency", "footprint", "scale", "sweep", "warm", "slurm"):
    importlib.import_module(f"bench.{module}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Measures tpool and its peers in turns. Exits 1 on a missed target.",
        epilog="scenarios:\n" + "\n".join(f"  {name:14}{run.__doc__}"
                                          for name, run in SCENARIOS.items()))
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help="by default all")
    parser.add_argument("--rounds", type=int, default=5, help="of each comparison (5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies counts and sizes (1)")
    parser.add_argument("--dir", type=Path, default=BUILD, help="on the disk to measure (build/)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SCENARIOS]:
        parser.error(f"no scenario {unknown[0]}; there are {', '.join(SCENARIOS)}")
    if arguments.rounds < 1 or arguments.scale <= 0:
        parser.error("--rounds and --scale must be above 0")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f}")


def main() -> int:
    arguments = parse_arguments()
    processes.adopt_orphans()
    bench = Bench(arguments.dir.resolve(), arguments.rounds, arguments.scale)
    print(f"{describe_machine()}; medians (and ranges) of {bench.rounds} rounds")
    if bench.scale != 1:
        print(f"at {bench.scale:g} of full size; the targets are meant for full size")
    for name in arguments.names or SCENARIOS:
        print(f"\n{name}: {SCENARIOS[name].__doc__}", flush=True)
        try:
            SCENARIOS[name](bench)
        finally:
            bench.clear()
    print(f"\ntargets: {bench.verdicts.count(True)} met, {bench.verdicts.count(False)} missed")
    return 0 if all(bench.verdicts) else 1


sys.exit(main())
