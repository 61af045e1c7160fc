"""The pipeline and discovery, in this process."""

import json
import time

from picker.catalog.offer import Scope
from picker.state.snapshot import build_inventory
from tests.bench.measuring import heading, median, report, timed
from tests.bench.worlds import world
from tests.support.home import lab_settings
from tests.support.provider import FakeProvider


def measure(sizes):
    heading("The pipeline and discovery")
    for size in sizes:
        with world(size) as home:
            home.write("".join(lab_settings(home.provider, name=name) for name in ("openrouter", "vercel")))
            context = home.context()
            snapshot = context.refresh()
            ingredients, body = context._built[0], home.provider.routes["/v1/models"].body
            assert len(snapshot.offer().models) >= 2 * size
            pipeline = median(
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
