"""Picker against real Ollama, llama.cpp and LiteLLM, and a real Secret Service keyring."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from picker.gui.dialogs.launch import RefusalDialog
from picker.state import provider_setup
from tests.real import servers_kit as kit
from tests.support.gate import offered, plan, refusal
from tests.support.home import LAB_KEY, lab_settings
from tests.support.stubs import install_agent
from tests.support.window import click_row, wait

MODEL = "smollm2:135m"
QUESTION = "What is the capital of France? Answer in one sentence."
ON_TOPIC = re.compile("Paris|France|French")  # so small a model is not always right
TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)
MASTER_KEY = "sk-made-up-master-key-0123456789abcdef"


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    folder, program, host = (
        tmp_path_factory.mktemp("ollama"),
        kit.install_server("ollama"),
        f"127.0.0.1:{kit.free_port()}",
    )
    weights = kit.download_weights().resolve()  # Ollama follows no link
    with kit.running(
        [program, "serve"], folder, f"http://{host}", OLLAMA_HOST=host, OLLAMA_NO_CLOUD="1"
    ) as env:
        # The second is the same model with a template that claims tool calling.
        for name, source, template in (
            (MODEL, weights, TEMPLATE),
            ("claims-tools", MODEL, "{{ .Tools }}" + TEMPLATE),
        ):
            limits = "PARAMETER temperature 0\nPARAMETER num_predict 80\nPARAMETER stop <|im_end|>\n"
            (folder / "Modelfile").write_text(f'FROM {source}\nTEMPLATE """{template}"""\n{limits}')
            subprocess.run([program, "create", name], env=env, cwd=folder, check=True, capture_output=True)
        yield (
            f"http://{host}",
            max(folder.glob(".ollama/models/blobs/*"), key=lambda blob: blob.stat().st_size),
        )


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory, ollama):
    port = kit.free_port()
    options = [
        "-m",
        ollama[1],
        "--alias",
        "smol",
        "-c",
        "2048",
        "-n",
        "60",
        "--temp",
        "0",
        "--port",
        str(port),
    ]
    with kit.running(
        [kit.install_server("llama-server"), *options],
        tmp_path_factory.mktemp("llama"),
        f"http://127.0.0.1:{port}/health",
    ):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def litellm(tmp_path_factory, llama_cpp):
    folder, port = tmp_path_factory.mktemp("litellm"), kit.free_port()
    upstream = f"api_base: '{llama_cpp}/v1', api_key: none"
    (folder / "config.yaml").write_text(f"""
model_list:
  - model_name: house
    litellm_params: {{model: openai/smol, {upstream}}}
    model_info: {{mode: chat, max_input_tokens: 2048, input_cost_per_token: 0.000001, output_cost_per_token: 0.000002, cache_read_input_token_cost: 0.0000001}}
  - model_name: vectors
    litellm_params: {{model: openai/smol, {upstream}}}
    model_info: {{mode: embedding}}
  - model_name: "any/*"
    litellm_params: {{model: "hosted_vllm/*", {upstream}}}
general_settings: {{master_key: {MASTER_KEY}}}
""")
    command = [
        kit.install_litellm() / "litellm",
        "--config",
        "config.yaml",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with kit.running(
        command, folder, f"http://127.0.0.1:{port}/health/liveliness", LITELLM_LOCAL_MODEL_COST_MAP="True"
    ):
        yield f"http://127.0.0.1:{port}"


def ask(home, model):
    result = home.run("session", "start", "--model", model, "--prompt", QUESTION, "--headless", timeout=180)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_main_job_in_a_real_window_on_real_ollama(home, ollama, open_window):
    home.env["OLLAMA_HOST"] = ollama[0]
    home.settings.write_text(
        "fetch_facts = false\nproviders = { lmstudio.enabled = false, llamacpp.enabled = false }"
    )
    driver = open_window()
    assert f"ollama:{MODEL}" in driver.listed()
    driver.launch(QUESTION, "smolml2:135m")
    dialog = driver.dialog(RefusalDialog)
    assert dialog.options.row_text(0).startswith(f"{MODEL}, ollama:{MODEL}, Ollama")
    sizes = set()
    driver.window.chats.grew.connect(lambda session_id, messages: sizes.add(len(messages[0].text)))
    click_row(dialog.options, 0)
    [answer] = driver.wait_for_answers(seconds=180)
    assert ON_TOPIC.search(answer) and len(sizes) > 1, "it arrives piece by piece"
    wait(lambda: driver.window.pages.page.session.state == "ended")


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
def test_chat_on_each_of_their_wires(home, ollama, llama_cpp, wire):
    servers = {"ollama": ollama[0], "llamacpp": llama_cpp}
    home.write(
        "".join(
            f'[providers.{name}]\nbase_url = "{url}"\nwires = ["{wire}"]\n' for name, url in servers.items()
        )
    )
    assert ON_TOPIC.search(ask(home, MODEL)) and ON_TOPIC.search(ask(home, "smol"))


ANTHROPIC_CLIENT = f"""
import json, os, anthropic
ask = dict(model=os.environ["PICKER_MODEL"], max_tokens=200, messages=[dict(role="user", content={QUESTION!r})])
messages = anthropic.Anthropic().messages
with messages.stream(**ask) as stream:
    pieces, streamed = list(stream.text_stream), stream.get_final_message()
print(json.dumps([pieces, streamed.to_dict(), messages.create(**ask).to_dict()]))
"""


def test_llama_cpp_on_its_chat_wire_alone_answers_anthropics_sdk(home, llama_cpp):
    home.write(f'[providers.llamacpp]\nbase_url = "{llama_cpp}"\nwires = ["chat"]')

    result = home.run("exec", "--model", "smol", "--", sys.executable, "-c", ANTHROPIC_CLIENT, timeout=180)

    assert result.returncode == 0, result.stderr
    pieces, *answers = json.loads(result.stdout)
    assert len(pieces) > 1 and ON_TOPIC.search("".join(pieces))
    assert [answer["content"][0]["text"] for answer in answers] == ["".join(pieces)] * 2
    told = [answer["usage"] for answer in answers]
    receipt = home.json("session", "show", home.sessions()[0].id)
    assert (receipt["answered_by"], receipt["usage"]["requests"]) == (["smol"], 2)
    assert receipt["usage"]["output_tokens"] == sum(usage["output_tokens"] for usage in told) > 2
    sent = sum(usage["input_tokens"] + usage["cache_read_input_tokens"] for usage in told)
    assert receipt["usage"]["input_tokens"] == sent > 20


def test_a_chat_works_where_nothing_says_that_tools_are_missing(home, ollama):
    home.write(f'[providers.plain]\nbase_url = "{ollama[0]}"')
    assert plan(home, model=MODEL).facts.tools is None and ON_TOPIC.search(ask(home, MODEL))


def test_ollama_is_not_offered_to_an_agent_that_would_fail_on_it(home, ollama):
    install_agent(home, "claude")
    home.write(f'[providers.ollama]\nbase_url = "{ollama[0]}"')
    assert "needs tool calling" in refusal(home, model=f"claude/{MODEL}").detail
    detail = refusal(home, model="claude/claims-tools").detail
    assert "its context is 4k" in detail and "OLLAMA_CONTEXT_LENGTH" in detail


def test_llama_cpp_would_answer_any_name_but_the_gate_does_not(home, llama_cpp):
    home.write(f'[providers.llamacpp]\nbase_url = "{llama_cpp}"')
    facts = plan(home, model="smol").facts
    assert (facts.context, facts.tools, facts.local) == (2048, False, True)
    assert refusal(home, model="llamacpp:other").choices == ["llamacpp:smol"]


def test_litellm(home, litellm):
    home.env.update(LITELLM_API_KEY=MASTER_KEY, LITELLM_BASE_URL=litellm)
    assert offered(home) == ["litellm-env:house"]
    facts = plan(home, model="house").facts
    assert (facts.context, facts.input_price, facts.output_price, facts.cache_read_price) == (2048, 1, 2, 0.1)
    assert ON_TOPIC.search(ask(home, "house"))
    home.env["LITELLM_API_KEY"] = "sk-wrong"
    assert "key rejected" in refusal(home, model="litellm-env:house").detail


def test_the_forms_test_recognises_each_server(home, ollama, llama_cpp, litellm):
    three = ["chat", "responses", "messages"]
    for url, kind, wires in (
        (ollama[0], "ollama", three),
        (llama_cpp, "llamacpp", three),
        (litellm, "litellm", [*three, "gemini"]),
    ):
        draft = provider_setup.Draft("new", {"base_url": url}, MASTER_KEY if kind == "litellm" else None)
        found = provider_setup.try_out(home.context(), draft)
        assert (found.kind, found.wires, bool(found.models)) == (kind, wires, True)


@pytest.fixture
def secret_service(home, session_bus):
    del home.env["PYTHON_KEYRING_BACKEND"]
    # It ends with the bus.
    unlock = [shutil.which("gnome-keyring-daemon", path=os.defpath), "--unlock", "--components=secrets"]
    subprocess.run(unlock, input=b"made-up password", stdout=subprocess.DEVNULL, check=True)


def test_a_key_in_a_real_keyring(home, lab, secret_service):
    del home.env["LAB_KEY"]
    home.write(lab_settings(lab))
    assert home.run("keys", "set", "lab", stdin=f"{LAB_KEY}\n").stdout == "Stored in the OS keyring.\n"
    assert ask(home, "coder-large") == "Hello from coder-large.\n" and lab.calls[0].keys == {LAB_KEY}
    files = [path for folder in (home.user, home.picker) for path in folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".keyring" for path in files)
    assert not any(LAB_KEY.encode() in path.read_bytes() for path in files)
    assert home.run("keys", "remove", "lab").returncode == 0
    assert (
        home.json("session", "start", "--model", "lab:coder-large", "--dry-run")["error"]
        == "api_key_not_found"
    )
