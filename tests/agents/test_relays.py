"""A key that an agent has stored belongs to the address beside it, and never goes to the vendor."""

import pytest

from picker.agents.registry import AGENTS
from picker.catalog.abilities import Login
from picker.config.keys import read_key
from tests.agents.fakes import plan_on, prepared, store
from tests.support.stubs import install_agent

RELAY = "https://relay.example"
OPENAI = "https://api.openai.com/v1"
CODEX_RELAY = f'[model_providers.relay]\nbase_url = "{RELAY}/v1"\nrequires_openai_auth = true\n'
IN_USE = f'model_provider = "relay"\n[model_providers.relay]\nbase_url = "{RELAY}/v1"\n'
CODEX_KEY = {".codex/auth.json": {"OPENAI_API_KEY": "stored"}}
OPENCODE, OPENCODE_AUTH = ".config/opencode/opencode.jsonc", ".local/share/opencode/auth.json"
PI, PI_AUTH = ".pi/agent/models.json", ".pi/agent/auth.json"


def in_opencode(name="openai", **options):
    return {OPENCODE: {"provider": {name: {"options": {"baseURL": RELAY, **options}}}}}


def in_pi(name="openai", **more):
    return {PI: {"providers": {name: {"baseUrl": RELAY, **more}}}}


def set_up(home, files):
    for path, content in files.items():
        store(home, path, content)


@pytest.mark.parametrize(
    ("agent", "files", "relays_key"),
    [
        ("codex", CODEX_KEY | {".codex/config.toml": f'model_provider = "relay"\n{CODEX_RELAY}'}, "stored"),
        ("codex", CODEX_KEY | {".codex/config.toml": f'openai_base_url = "{RELAY}"'}, "stored"),
        ("codex", CODEX_KEY | {".codex/config.toml": CODEX_RELAY}, None),
        ("codex", CODEX_KEY | {".codex/config.toml": 'openai_base_url = "https://api.openai.com/v1"'}, None),
        ("codex", {".codex/config.toml": f'model_provider = "relay"\n{CODEX_RELAY}'}, None),
        ("codex", {".codex/config.toml": CODEX_RELAY + 'env_key = "OPENAI_API_KEY"'}, "exported"),
        ("codex", {".codex/config.toml": "model_providers = 3"}, None),
        ("opencode", in_opencode() | {OPENCODE_AUTH: {"openai": {"key": "stored"}}}, "stored"),
        ("opencode", in_opencode(apiKey="written"), "written"),
        ("opencode", in_opencode(), "exported"),
        ("opencode", in_opencode("mine", apiKey="{env:OPENAI_API_KEY}"), "exported"),
        ("opencode", {OPENCODE: {"provider": {"openai": {"api": RELAY}}}}, "exported"),
        ("opencode", in_opencode("mine"), None),
        ("opencode", in_opencode(apiKey="{file:~/key}") | {"key": "filed"}, "filed"),
        ("opencode", in_opencode() | {OPENCODE_AUTH: {"openai": {"type": "oauth"}}}, None),
        ("pi", in_pi(apiKey="written") | {PI_AUTH: {"openai": {"key": "stored"}}}, "stored"),
        ("pi", in_pi(apiKey="written"), "written"),
        ("pi", in_pi(), "exported"),
        ("pi", in_pi("mine", apiKey="$OPENAI_API_KEY"), "exported"),
        ("pi", in_pi(apiKey="!echo printed"), "printed"),
        ("pi", in_pi() | {PI_AUTH: {"openai": {"type": "oauth"}}}, None),
    ],
)
def test_a_relay_gets_the_key_that_the_agent_would_send_it(home, agent, files, relays_key):
    set_up(home, files)
    home.env["OPENAI_API_KEY"] = "exported"

    providers = home.context().snapshot().providers

    relay = providers.get(f"openai-{agent}")
    assert (relay and (relay.root, read_key(relay.key, home.env))) == (relays_key and (RELAY, relays_key))
    assert (providers["openai"].key is None) == (relays_key == "exported")


def test_a_copy_of_a_relays_key_in_the_environment_does_not_go_to_the_vendor(home):
    set_up(home, in_pi(apiKey="same"))
    home.env["OPENAI_API_KEY"] = "same"

    assert home.context().snapshot().providers["openai"].key is None


CLAUDE_RELAY = {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": RELAY}}}
CONSOLE = Login("claude", "anthropic", "Claude Console login", {})
IN_CODEX = Login("codex", "openai", "key stored in Codex", {})
IN_OPENCODE = Login("opencode", "openai", "key stored in opencode", {})
IN_PI = Login("pi", "openai", "key stored in pi", {})


@pytest.mark.parametrize(
    ("login", "files", "variables", "is_relayed"),
    [
        (CONSOLE, CLAUDE_RELAY, {}, True),
        (CONSOLE, {}, {"ANTHROPIC_BASE_URL": "http://["}, True),
        (CONSOLE, {}, {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}, False),
        (CONSOLE, CLAUDE_RELAY, {"ANTHROPIC_AUTH_TOKEN": "its own"}, False),
        (CONSOLE, CLAUDE_RELAY, {"ANTHROPIC_API_KEY": "its own"}, False),
        (CONSOLE._replace(label="Claude subscription"), CLAUDE_RELAY, {}, False),
        (IN_CODEX, {".codex/config.toml": f'model_provider = "relay"\n{CODEX_RELAY}'}, {}, True),
        (IN_CODEX, CODEX_KEY | {".codex/config.toml": CODEX_RELAY}, {}, False),
        (IN_CODEX, CODEX_KEY, {"OPENAI_BASE_URL": RELAY, "OPENAI_API_KEY": "stored"}, True),
        (IN_CODEX, CODEX_KEY, {"OPENAI_BASE_URL": RELAY, "OPENAI_API_KEY": "another"}, False),
        (IN_CODEX, {}, {"OPENAI_BASE_URL": RELAY}, True),
        (IN_CODEX, {".codex/.env": f"OPENAI_BASE_URL={RELAY}"}, {}, True),
        (IN_CODEX, {".codex/config.toml": IN_USE}, {}, True),
        (IN_CODEX, {".codex/config.toml": IN_USE + 'env_key = "RELAY_KEY"'}, {}, False),
        (IN_CODEX, CODEX_KEY | {".codex/config.toml": CODEX_RELAY + 'env_key = "X"'}, {"X": "stored"}, True),
        (
            IN_CODEX,
            CODEX_KEY | {".codex/config.toml": CODEX_RELAY + 'experimental_bearer_token = "stored"'},
            {},
            True,
        ),
        (IN_CODEX, CODEX_KEY | {".codex/config.toml": f'openai_base_url = "{OPENAI}"'}, {}, False),
        (IN_CODEX, CODEX_KEY, {"OPENAI_API_KEY": "stored"}, False),
        (IN_CODEX, CODEX_KEY, {"OPENAI_BASE_URL": OPENAI, "OPENAI_API_KEY": "stored"}, False),
        (IN_OPENCODE, {}, {"OPENAI_BASE_URL": OPENAI}, False),
        (IN_OPENCODE, in_opencode(), {}, True),
        (IN_OPENCODE, in_opencode("mine"), {}, False),
        (IN_OPENCODE, {}, {"OPENAI_BASE_URL": RELAY}, True),
        (IN_OPENCODE._replace(label="opencode login"), {}, {"OPENAI_BASE_URL": RELAY}, False),
        (IN_PI, in_pi(), {}, True),
        (IN_PI, in_pi("mine"), {}, False),
    ],
)
def test_a_stored_key_beside_another_address_is_no_login(home, login, files, variables, is_relayed):
    set_up(home, files)

    assert AGENTS[login.agent].is_relayed(login, home.env | variables) == is_relayed


@pytest.mark.parametrize(("signed_in_with", "logins_left"), [("an API key", 0), ("ChatGPT", 1)])
def test_a_change_of_address_counts_at_once_and_a_subscription_stays(home, signed_in_with, logins_left):
    install_agent(home, "codex", signed_in=True, signed_in_with=signed_in_with)
    assert len(home.context().refresh().inventory.logins) == 1

    store(home, ".codex/config.toml", f'openai_base_url = "{RELAY}"')

    assert len(home.context().snapshot().inventory.logins) == logins_left


def test_a_variable_that_any_agent_pairs_with_an_address_is_withheld(home, lab):
    set_up(home, in_opencode("mine", apiKey="{env:ONE_KEY}") | in_pi("mine", apiKey="OTHER_KEY"))
    inline = '{"provider": {"other": {"options": {"apiKey": "made-up"}}}}'
    home.env.update(ONE_KEY="made-up", OTHER_KEY="made-up", OPENCODE_CONFIG_CONTENT=inline)

    env = prepared(home, plan_on(home, lab, "opencode")).env

    assert [name for name, value in env.items() if '"made-up"' in f'"{value}"'] == []
