"""A bad provider fails alone and by name, and never costs a good list."""

import gzip
import itertools
import json
import socket
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.errors import ProviderError
from picker.providers import models_dev
from picker.providers.listers.compatible import models_in
from picker.state.health import provider_health
from tests.support.gate import offered
from tests.support.home import lab_settings
from tests.support.network import Authority
from tests.support.provider import Raw
from tests.support.systems import needs_own_authority

MODELS_DEV = Path(__file__).parents[3] / "shared/cases/models-dev-api.json.gz"
BOTH = ["lab:coder-large", "lab:coder-small"]


def read(home, seconds=10):
    context = home.context()
    snapshot = context.snapshot()
    return context.read_lists([snapshot.providers[name] for name in snapshot.listings], seconds=seconds)


def drip(provider):
    while not provider.stopping.wait(0.02):
        yield b" "


def endless_pages():
    numbers = itertools.count()
    return lambda request: {"data": [{"id": f"m{next(numbers)}"}], "has_more": True}


def second_page_fails(request):
    return Raw({}, 500) if request.query else {"data": [{"id": "partial"}], "has_more": True}


BAD_ANSWERS = {
    "hangs": (lambda lab: lambda request: lab.stopping.wait(), "timed out"),
    "drips": (lambda lab: Raw(drip(lab)), "timed out"),
    "pages for ever": (lambda lab: endless_pages(), "too large"),
    "pages in a circle": (lambda lab: {"data": [{"id": "a"}], "has_more": True}, "not a model list"),
    "loses a page": (lambda lab: second_page_fails, "server error"),
    "web page": (lambda lab: Raw(b"<!doctype html><p>Sign in"), "not a model list"),
    "null": (lambda lab: None, "not a model list"),
    "null list": (lambda lab: {"data": None}, "not a model list"),
    "only nulls": (lambda lab: {"data": [None, None]}, "not a model list"),
    "cut short": (lambda lab: Raw(b'{"data": [{"id": "a"}'), "not a model list"),
    "100 MB": (lambda lab: Raw(itertools.repeat(b" " * 1_000_000, 100)), "too large"),
    "rate limit": (lambda lab: Raw({}, 429), "rate limited"),
    "wrong key": (lambda lab: Raw({}, 401), "key rejected"),
}


@pytest.mark.parametrize("name", BAD_ANSWERS)
def test_a_bad_answer_fails_alone_and_keeps_the_last_list(home, lab, serve, name):
    answer, kind = BAD_ANSWERS[name]
    home.write(lab_settings(lab) + lab_settings(serve(["fine"]), name="good"))
    read(home)
    lab.routes["/v1/models"] = answer(lab)
    listings = read(home, seconds=1 if kind == "timed out" else 120)
    assert (listings["lab"].failure.kind, listings["good"].failure) == (kind, None)
    snapshot = home.context().snapshot()
    assert list(snapshot.offer().models) == [*BOTH, "good:fine"]
    assert "2 models cached just now" in provider_health(snapshot)[0].text


def test_only_bad_rows_are_lost(home, lab):
    bad = [
        None,
        7,
        [],
        {},
        {"id": None},
        {"id": ""},
        {"id": "a\nb"},
        {"id": "\x1b[2J"},
        {"id": "--flag"},
        {"id": "x" * 999},
    ]
    lab.routes["/v1/models"] = {
        "data": [{"id": " b "}, *bad, {"id": "a", "context_length": "big"}, {"id": "b"}]
    }
    assert offered(home) == ["lab:b", "lab:a"]


FIELDS = st.sampled_from(
    [
        "capabilities",
        "pricing",
        "architecture",
        "reasoning",
        "thinking",
        "types",
        "supported",
        "effort",
        "prompt",
        "name",
        "created",
        "tags",
        "type",
        "context_length",
        "supported_parameters",
        "supported_efforts",
        "output_modalities",
        "reasoning_options",
        "values",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
)


@given(st.dictionaries(FIELDS, JUNK))
def test_junk_in_a_row_never_costs_the_model(row):
    for facts in (
        models_in([row | {"id": "a"}]),
        *models_dev.tables_in({"p": {"models": {"a": row}}}).values(),
    ):
        assert list(facts) == ["a"]
        json.dumps(facts, allow_nan=False)


def test_providers_are_read_side_by_side(home, serve):
    together = threading.Barrier(5, timeout=5)
    servers = [serve() for _ in range(5)]
    for server in servers:
        server.routes["/v1/models"] = lambda request: {"data": [{"id": f"m{together.wait()}"}]}
    home.write("".join(lab_settings(server, name=f"p{n}") for n, server in enumerate(servers)))
    assert len(offered(home)) == 5


def test_a_list_is_cached_for_a_day_by_address_and_key(home, lab, monkeypatch):
    def requests_after_refresh():
        home.context().refresh()
        return len(lab.requests)

    assert [requests_after_refresh(), requests_after_refresh()] == [1, 1]
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 23 * 3600)
    assert requests_after_refresh() == 1
    assert provider_health(home.context().snapshot())[0].text == "2 models, cached 23 h ago"
    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
    assert requests_after_refresh() == 2
    home.env["LAB_KEY"] = "another-account"
    assert home.context().snapshot().offer().models == {}


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-9],
        lambda content: content.replace(b"large", b"lurge"),
        lambda content: b"\xff\0",
    ],
)
def test_a_damaged_cache_is_read_again(home, lab, damage, caplog):
    home.context().refresh()
    for path in (home.picker / "cache/lists").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert list(home.context().refresh().offer().models) == BOTH
    assert "will be fetched again" in caplog.text


def test_a_cache_that_cannot_be_written_costs_nothing(home, lab):
    (home.picker / "cache").write_text("a file where the folder should be")
    assert offered(home) == BOTH


def test_a_name_that_is_not_found(home, monkeypatch):
    def no_such_name(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    home.write('[providers.lab]\nbase_url = "https://lab.invalid"')
    assert str(read(home)["lab"].failure) == "name lookup failed: lab.invalid was not found"


@needs_own_authority
def test_certificates_are_checked_against_the_systems_store(home, serve):
    authority = Authority(home.root)
    home.write(lab_settings(serve(tls=authority.server)))
    assert "TLS failed" in home.run("models").stderr
    home.env["SSL_CERT_FILE"] = str(authority.file)
    assert "lab:coder-large" in home.run("models").stdout


def test_the_proxy_is_used_except_for_loopback(home, lab, serve):
    proxy = serve(["through-the-proxy"])
    home.env["HTTP_PROXY"] = proxy.url
    home.write(lab_settings(lab) + '[providers.far]\nbase_url = "http://far.invalid"')
    assert offered(home) == [*BOTH, "far:through-the-proxy"]
    assert [request.headers["host"] for request in proxy.requests] == ["far.invalid"]
    proxy.stop()
    assert read(home)["far"].failure.kind == "proxy failed"


def test_facts_come_from_the_most_trusted_source(home, serve):
    vendor, site = serve([{"id": "gpt-5.5", "context_length": 2}]), serve()
    described = {"name": "Described", "limit": {"context": 3, "output": 3}, "status": "deprecated"}
    site.routes["/api.json"] = {"openai": {"models": {"gpt-5.5": described}}}
    home.env["OPENAI_API_KEY"] = "sk-made-up"
    home.settings.write_text(
        f'detect_local = false\n[providers.openai]\nbase_url = "{vendor.url}"\nmodels = [{{ id = "gpt-5.5", name = "Mine" }}]'
    )
    context = home.context()
    context.models_dev.download(f"{site.url}/api.json")
    site.routes["/api.json"] = Raw(b"<html>")
    with pytest.raises(ProviderError):
        context.models_dev.download(f"{site.url}/api.json")
    facts = context.refresh().offer().models["openai:gpt-5.5"].facts
    assert (facts.name, facts.context, facts.max_output, facts.deprecated, facts.input_price) == (
        "Mine",
        2,
        3,
        True,
        5,
    )
    assert not context.models_dev.is_due() and site.requests[0].keys == set()


@pytest.mark.skipif(not MODELS_DEV.exists(), reason="the copy of models.dev is not beside the project")
def test_all_of_models_dev_loads(home, serve):
    content = gzip.decompress(MODELS_DEV.read_bytes())
    site = serve()
    site.routes["/api.json"] = Raw(content)
    home.write('[providers.together]\nbase_url = "https://api.fireworks.ai/inference/v1"')
    context = home.context()
    context.models_dev.download(f"{site.url}/api.json")
    tables = models_dev.read_lines(context.models_dev.path)
    assert (len(tables), sum(len(models_dev.decode_table(lines)) for lines in tables.values())) == (147, 5276)
    providers = context.snapshot().providers
    opus = context.models_dev.facts_for(providers["anthropic"])["claude-opus-4-7"]
    assert (opus.context, opus.input_price, opus.levels) == (
        1_000_000,
        5,
        ("low", "medium", "high", "xhigh", "max"),
    )
    assert context.models_dev.facts_for(providers["openai"])["gpt-image-2"].chat is False
    assert (
        context.models_dev.facts_for(providers["together"]).keys()
        == json.loads(content)["fireworks-ai"]["models"].keys()
    )
