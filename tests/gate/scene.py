"""The gate among providers and agents that are only tables, so that a test takes milliseconds."""

import pytest

from picker.agents.detection import AgentStatus
from picker.catalog.abilities import Login
from picker.catalog.facts import Facts
from picker.errors import ProviderError, Refusal
from picker.gate import fresh_lists
from picker.gate.authorize import authorize
from picker.gate.preview import preview
from picker.gate.request import Caller, Request
from picker.gate.ruling import Ruling
from picker.providers.cache import Listing
from picker.state import context
from picker.state.projects import project_at
from tests.support.home import ALL_WIRES

LAB_URL = "http://127.0.0.1:9"  # nothing is ever sent there
SONNET, OPUS = "anthropic:claude-sonnet-9", "anthropic:claude-opus-9"
PLAN = Login(
    "claude",
    "anthropic",
    "Claude subscription",
    {"claude-sonnet-9": Facts(levels=("low", "high"), input_price=2, output_price=10)},
    "claude-",
)
DOWN = ProviderError("unreachable", "nothing answers")


def provider(name="lab", extra="", wires=ALL_WIRES, url=LAB_URL, key='api_key_env = "LAB_KEY"'):
    return f'[providers.{name}]\nbase_url = "{url}"\nwires = {wires}\n{key}\n{extra}\n'


class Scene:
    """`served` holds each provider's answer: ids, ids with facts, or a failure. `reads` notes who was asked."""

    def __init__(self, home, monkeypatch):
        self.home = home
        self.context = home.context()
        self.served = {"lab": ["large", "small"]}
        self.reads, self.loads, self.patience, self.probed = [], [], [], []
        self.agents, self._once_probed = {}, {}
        monkeypatch.setattr(self.context, "read_lists", self._read_lists)
        monkeypatch.setattr(context, "cached_agents", lambda paths, env: dict(self.agents))
        monkeypatch.setattr(fresh_lists, "detect_agents", self._detect)
        self.write()

    def write(self, top="", lab="", rules=None, more=""):
        """With `rules`, the working folder is the project `shop`."""
        shop = "" if rules is None else f"[projects.shop]\npath = '{self.home.folder}'\n{rules}\n"
        self.home.write(f"{top}\n{provider(extra=lab)}{more}\n{shop}")

    def install(self, name, *logins, is_fresh=True):
        self._once_probed[name] = known = AgentStatus(name, name, "1.0.0", logins, is_fresh=True)
        self.agents[name] = known if is_fresh else AgentStatus(name, name)

    def add_vendor_key(self, *models):
        self.home.env["ANTHROPIC_API_KEY"] = "sk-made-up"
        self.served["anthropic"] = list(models or ["claude-sonnet-9"])

    def cache_lists(self):
        snapshot = self.context.snapshot()
        self._read_lists([snapshot.providers[name] for name in snapshot.listings])
        self.reads, self.loads = [], []

    def caller(self, door="cli", resumed=None, **more):
        return Caller(door, self.home.folder, resumed=resumed, **more)

    def plan(self, caller=None, **request):
        return authorize(self.context, Request(**request), caller or self.caller())

    def refusal(self, caller=None, **request):
        with pytest.raises(Refusal) as refused:
            self.plan(caller, **request)
        return refused.value

    def place(self):
        snapshot = self.context.snapshot()
        return snapshot, project_at(snapshot.settings, self.home.folder)

    def ruled(self, caller=None, choices=("a", "b"), **request):
        """The plan or the refusal, on the cached lists."""
        ruling = Ruling(
            *self.place(),
            Request(**request),
            caller or self.caller(),
            lambda asked: asked.agent and [*choices],
        )
        try:
            return ruling.plan()
        except Refusal as refusal:
            return refusal

    def preview(self, resumed=None, **request):
        return preview(*self.place(), Request(**request), resumed)

    def _read_lists(self, providers, about_to_run=None, seconds=None):
        self.patience.append(seconds)
        for asked in providers:
            self.reads.append(asked.id)
            self.loads.append(about_to_run)
            answer = self.served.get(asked.id, DOWN)
            answer = answer(about_to_run) if callable(answer) else answer
            answer = dict.fromkeys(answer, Facts()) if isinstance(answer, list) else answer
            is_failure = isinstance(answer, ProviderError)
            self.context.lists.record(asked, Listing(failure=answer) if is_failure else Listing(answer))

    def _detect(self, paths, env, names, force):
        assert (paths, env) == (self.context.paths, self.context.env)
        self.probed += names
        self.agents |= {name: self._once_probed[name] for name in names}
