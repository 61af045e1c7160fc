"""Timing, and the table that it ends in."""

import statistics
import subprocess
import time

REPEATS = 7


def timed(work):
    """Milliseconds."""
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def median(measure, repeats=REPEATS):
    return statistics.median(measure() for _ in range(repeats))


def command_time(command, home, repeats=REPEATS):
    def run():
        return subprocess.run(
            command, env=home.env, cwd=home.folder, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )

    run()  # so that its caches are warm
    return median(lambda: timed(run), repeats)


def heading(title):
    print(
        f"\n### {title}\n\n| Work | Build | Models | Picker | Beside | Ratio | Target |\n|---|---|--:|--:|---|--:|---|",
        flush=True,
    )


def report(work, build, size, value, beside=None, most=None, unit="ms"):
    """`beside` is a peer's or a floor's name and figure; `most` is the largest figure that meets the target."""
    peer, ratio = (
        (f"{beside[0]} {_figure(beside[1])} {unit}", f"{value / beside[1]:.2f}×") if beside else ("", "")
    )
    target = "" if most is None else f"{_figure(most)} {unit}: {'met' if value <= most else 'MISSED'}"
    print(
        f"| {work} | {build} | {size:,} | {_figure(value)} {unit} | {peer} | {ratio} | {target} |", flush=True
    )


def _figure(value):
    return f"{value:,.0f}" if value >= 20 or isinstance(value, int) else f"{value:.1f}"
