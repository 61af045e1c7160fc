"""Messages to chat, streamed: the CPU time that Picker's bridge and its peers spend on it, seen from outside."""

import json
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import httpx
import psutil

from tests.bench.measuring import heading, report
from tests.bench.worlds import world
from tests.real import servers_kit
from tests.support.home import LAB_KEY, lab_settings

SWITCHYARD = "nemo-switchyard==0.3.0"
SWITCHYARD_HOST = """
import signal, sys
from switchyard_rust.server import Server
with Server("routes.toml", int(sys.argv[1])):
    signal.pause()
"""
PEER_KEY = "sk-made-up-master-key-0123456789abcdef"
CHUNKS = 2000


class Proxy(NamedTuple):
    process: psutil.Process
    url: str
    key: str = PEER_KEY

    def cpu_milliseconds(self, work):
        before = sum(self.process.cpu_times()[:2])
        work()
        return (sum(self.process.cpu_times()[:2]) - before) * 1000


def measure(builds):
    """Returns LiteLLM's name and memory after the work."""
    heading("Translating Messages to chat")
    with world(1) as home, ExitStack() as running, httpx.Client(trust_env=False, timeout=60) as client:
        home.write(lab_settings(home.provider, '["chat"]'))
        home.provider.keeps_connections = True
        model = home.models[0].removeprefix("lab:")
        ours = {build: running.enter_context(_picker(home, command)) for build, command in builds.items()}
        peers = {
            "LiteLLM": running.enter_context(_litellm(home, model)),
            "Switchyard": running.enter_context(_switchyard(home, model)),
        }

        def ask(proxy, body, on_text=lambda: None):
            headers = {
                "x-api-key": proxy.key,
                "anthropic-version": "2023-06-01",
                "content-type": "application/json",
            }
            with client.stream("POST", f"{proxy.url}/v1/messages", content=body, headers=headers) as reply:
                texts = [on_text() for line in reply.raise_for_status().iter_lines() if "text_delta" in line]
            assert texts
            home.provider.requests.clear()

        def compare(work, figure_of, most, unit="ms"):
            figures = {name: figure_of(proxy) for name, proxy in (ours | peers).items()}
            for build in ours:
                for peer in peers:
                    report(work, build, 1, figures[build], (peer, figures[peer]), most, unit)

        for name, size, repeats, most in (("100 kB", 100_000, 100, 3), ("1 MB", 1_000_000, 30, 13)):

            def each_request(proxy, body=_conversation(model, size), repeats=repeats):  # noqa: B008
                ask(proxy, body)
                return proxy.cpu_milliseconds(lambda: [ask(proxy, body) for _ in range(repeats)]) / repeats

            compare(f"CPU for a request of {name}", each_request, most)

        held_back = {}

        def each_chunk(proxy):
            """A chunk is sent only when the one before it has come through."""
            arrived, held_back[proxy] = threading.Semaphore(0), 0

            def chunks():
                for _ in range(CHUNKS):
                    yield "word "
                    held_back[proxy] += not arrived.acquire(timeout=0.5 if held_back[proxy] < 5 else 0)

            home.provider.script = lambda request: chunks()
            return (
                1000
                * proxy.cpu_milliseconds(lambda: ask(proxy, _conversation(model, 0), arrived.release))
                / CHUNKS
            )

        compare("CPU for a chunk", each_chunk, 150, "µs")
        for build, proxy in ours.items():
            report(f"Held back, of {CHUNKS:,}", build, 1, held_back[proxy], None, 0, "chunks")
        compare("Memory after that", lambda proxy: proxy.process.memory_info().rss / 1e6, None, "MB")
        return "LiteLLM", peers["LiteLLM"].process.memory_info().rss / 1e6


def _conversation(model, size):
    """A request like Claude Code's: 20 tools, and tool calls with results of 4 kB until it has the size."""
    schema = {
        "type": "object",
        "properties": {"path": {"type": "string", "description": "Where it is. " * 10}},
    }
    tools = [
        {"name": f"tool_{n}", "description": "What it does. " * 100, "input_schema": schema}
        for n in range(20)
    ]
    messages = [{"role": "user", "content": "Mend the tests"}]
    body = {"model": model, "max_tokens": 4096, "stream": True, "system": "Be brief. " * 1000, "tools": tools}
    code = '    total = add("one", two)  # and so on\n' * 90
    for number in range((size - len(json.dumps(body))) // (len(json.dumps(code)) + 240)):
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "tool_0", "input": {"path": "a.py"}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": code}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return json.dumps(body | {"messages": messages}).encode()


@contextmanager
def _picker(home, command):
    program = ["sh", "-c", 'echo "$ANTHROPIC_BASE_URL $ANTHROPIC_API_KEY"; cat']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    arguments = [*command, "exec", "--model", home.models[0], "--", *program]
    with subprocess.Popen(arguments, env=home.env, cwd=home.folder, text=True, **pipes) as process:
        yield Proxy(psutil.Process(process.pid), *process.stdout.readline().split())


@contextmanager
def _peer(home, name, files, command, ready_path, **variables):
    """The command gets its port as a last argument."""
    folder, port = home.root / name, servers_kit.free_port()
    folder.mkdir()
    for file, text in files.items():
        (folder / file).write_text(text)
    url, others = f"http://127.0.0.1:{port}", psutil.Process().children()
    with servers_kit.running([*command, str(port)], folder, url + ready_path, LAB_KEY=LAB_KEY, **variables):
        [process] = set(psutil.Process().children()) - set(others)
        yield Proxy(process, url)


def _litellm(home, model):
    upstream = {"model": f"hosted_vllm/{model}", "api_base": f"{home.provider.url}/v1", "api_key": LAB_KEY}
    config = json.dumps(
        {
            "model_list": [{"model_name": model, "litellm_params": upstream}],
            "general_settings": {"master_key": PEER_KEY},
        }
    )
    command = [
        servers_kit.install_litellm() / "litellm",
        "--config",
        "config.yaml",
        "--host",
        "127.0.0.1",
        "--port",
    ]
    files = {"config.yaml": config}
    return _peer(home, "litellm", files, command, "/health/liveliness", LITELLM_LOCAL_MODEL_COST_MAP="True")


def _switchyard(home, model):
    routes = f"""
    schema_version = 1
    llm_clients.lab = {{ format = "openai_chat", base_url = "{home.provider.url}/v1", api_key_env = "LAB_KEY" }}
    targets.only = {{ id = "{model}", llm_client = "lab" }}
    routes.only = {{ id = "{model}", type = "passthrough", target = "only" }}
    """
    command = [servers_kit.install_from_pypi("switchyard", SWITCHYARD) / "python", "-c", SWITCHYARD_HOST]
    return _peer(home, "switchyard", {"routes.toml": routes}, command, "/v1/models")
