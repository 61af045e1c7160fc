"""The pipeline and discovery, in this process."""

import json
import time

from picker.catalog.offer import Scope
from picker.state.snapshot import build_inventory
from tests.bench.measuring import heading, median, report, timed
from tests.bench.worlds import world
from tests.support.home import lab_settings
from tests.support.provider import FakeProvider

# Linear growth is 1. A longer list also falls out of the processor's caches; a square law would be 10.
MOST_GROWTH = 2


def measure(sizes):
    heading("The pipeline and discovery")
    pipelines = {}
    for size in sizes:
        with world(size) as home:
            home.write("".join(lab_settings(home.provider, name=name) for name in ("openrouter", "vercel")))
            context = home.context()
            snapshot = context.refresh()
            ingredients, body = context._built[0], home.provider.routes["/v1/models"].body
            assert len(snapshot.offer().models) >= 2 * size
            pipeline = pipelines[size] = median(
                lambda given=ingredients: timed(lambda: build_inventory(given).offer(None, Scope()))
            )
            parsing = ("parsing the two lists", 2 * median(lambda body=body: timed(lambda: json.loads(body))))
            report(
                "Pipeline with enrichment, on each of two gateways",
                "installed",
                size,
                pipeline,
                parsing,
                {10_000: 100}.get(size),
            )
    if len(pipelines) > 1:
        _report_growth(pipelines)

    providers = [FakeProvider() for _ in range(10)]
    for provider in providers:
        provider.routes["/v1/models"] = lambda request: time.sleep(1) or {"data": [{"id": "m"}]}
    with world(1) as home:
        home.write(
            "".join(lab_settings(provider, name=f"p{number}") for number, provider in enumerate(providers))
        )
        whole = timed(lambda: home.run("models", "--refresh").check_returncode())
        assert len(home.context().snapshot().offer().models) == 10
        report(
            "`picker models --refresh`, ten providers of 1 s each",
            "installed",
            10,
            whole,
            ("one provider", 1000),
            1500,
        )


def _report_growth(milliseconds):
    smaller, larger = sorted(milliseconds)[-2:]
    before, after = (1000 * milliseconds[size] / size for size in (smaller, larger))
    beside = (f"at {smaller:,}", before)
    report("The pipeline for each model", "installed", larger, after, beside, MOST_GROWTH * before, "µs")
