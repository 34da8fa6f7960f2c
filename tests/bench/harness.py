"""Rounds, medians, ratios and targets."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from support import Instance, processes

Measurement = Callable[[], float]
Scenario = Callable[["Bench"], None]

SCENARIOS: dict[str, Scenario] = {}


def scenario(run: Scenario) -> Scenario:
    """Lists a scenario under its function's name, with its docstring as the summary."""
    SCENARIOS[run.__name__.replace("_", "-")] = run
    return run


class Target(NamedTuple):
    text: str
    holds: Callable[[float], bool]


def at_least(bound: float) -> Target:
    return Target(f"at least {bound:,}", lambda value: value >= bound)


def at_most(bound: float) -> Target:
    return Target(f"at most {bound:,}", lambda value: value <= bound)


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def summary(values: Sequence[float], unit: str) -> str:
    spread = f" ({figure(min(values))} to {figure(max(values))})" if len(values) > 1 else ""
    return f"{figure(statistics.median(values)):>9} {unit}{spread}"


def timed(instance: Instance, *argv: object, **options: Any) -> float:
    """The seconds that a command takes. It must succeed; its stdout is thrown away."""
    start = time.perf_counter()
    child = instance.spawn(*argv, stdout=subprocess.DEVNULL, stderr=None, **options)
    child.wait()
    seconds = time.perf_counter() - start
    instance.finish(child)
    return seconds


def timed_shell(instance: Instance, text: str) -> float:
    return timed(instance, "sh", "-ec", text)


def percentile_99(values: Sequence[float]) -> float:
    return sorted(values)[len(values) * 99 // 100]


class Bench:
    def __init__(self, disk: Path, rounds: int, scale: float) -> None:
        self.disk = disk
        self.rounds = rounds
        self.scale = scale
        self.verdicts: list[bool] = []
        self._made: list[Instance] = []

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 2)

    def instance(self) -> Instance:
        """Folders and an environment, the same for tpool and for a peer, until `clear`."""
        instance = Instance(Path(tempfile.mkdtemp(prefix="bench-", dir=self.disk)))
        # The peers' sockets need a short path.
        sockets = tempfile.mkdtemp(prefix="tpool-bench-")
        instance.env = {name: instance.env[name] for name in ("PATH", "HOME", "TPOOL_DIR")} | {
            "LC_ALL": "C", "TMPDIR": str(instance.work), "XDG_RUNTIME_DIR": sockets,
            "TS_SOCKET": f"{sockets}/tsp"}
        self._made.append(instance)
        return instance

    def clear(self) -> None:
        """Ends every process that was started, and deletes every instance."""
        for instance in self._made:
            instance.collect()
        processes.end_descendants()
        while self._made:
            instance = self._made.pop()
            faults = instance.close()
            shutil.rmtree(instance.root)
            shutil.rmtree(instance.env["XDG_RUNTIME_DIR"])
            assert not faults, faults

    def afresh(self, measure: Callable[..., float], *args: object) -> Measurement:
        """Calls measure(a new instance, *args) each round, with nothing else left running."""
        def once() -> float:
            try:
                return measure(self.instance(), *args)
            finally:
                self.clear()
        return once

    def compare(self, unit: str, contestants: Mapping[str, Measurement],
                targets: Mapping[str, Target]) -> None:
        """Prints each median, and the ratio of the first contestant's to each other's."""
        names = list(contestants)
        values: dict[str, list[float]] = {name: [] for name in names}
        for turn in range(self.rounds):
            first = turn % len(names)
            for name in names[first:] + names[:first]:
                values[name].append(contestants[name]())
        self.report(names[0], values[names[0]], unit)
        for name in names[1:]:
            ratio = statistics.median(values[names[0]]) / statistics.median(values[name])
            self._print(name, f"{summary(values[name], unit):42} ratio {ratio:.2f}",
                        ratio, targets.get(name))

    def report(self, name: str, values: Sequence[float], unit: str,
               target: Target | None = None) -> None:
        self._print(name, summary(values, unit), statistics.median(values), target)

    def _print(self, name: str, text: str, value: float, target: Target | None) -> None:
        if target:
            self.verdicts.append(target.holds(value))
            text = f"{text:56}{target.text}: {'met' if self.verdicts[-1] else 'MISSED'}"
        print(f"  {name:28}{text}", flush=True)
