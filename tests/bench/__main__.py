"""`make bench`: every timing, beside its peer or floor from the same run, as Markdown."""

import argparse
import gc

from tests.bench import answers, core, diff, doors, sessions, translation, window
from tests.bench.worlds import BUILDS, SIZES

PARTS = ("peers", "core", "window", "history", "sessions", "diff", "doors", "bridge")
parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
parser.add_argument("--builds", nargs="+", choices=list(BUILDS), default=list(BUILDS))
options = parser.parse_args()
builds = {name: BUILDS[name] for name in options.builds}
gc.set_threshold(1_000_000)  # a collection here would be counted against Picker

if "peers" in options.parts:
    doors.measure_against_peers(builds)
if "core" in options.parts:
    core.measure(options.sizes)
for size in options.sizes if "window" in options.parts else ():
    window.measure(size, builds)
if "history" in options.parts:
    window.measure_history(builds)
if "sessions" in options.parts:
    sessions.measure(builds)
if "diff" in options.parts:
    diff.measure(builds)
for size in options.sizes if "doors" in options.parts else ():
    doors.measure(size, builds)
if "bridge" in options.parts:
    answers.measure(builds, litellm_memory=translation.measure(builds))
