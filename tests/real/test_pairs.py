"""Each real agent finishes real work on a strict vendor that speaks only chat, only Responses or only Messages."""

import json
import re
import struct
import zlib
from itertools import pairwise

import pytest

from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401
from tests.real.vendor import SNAPSHOT, WIRES, StrictVendor
from tests.support.home import LAB_KEY
from tests.support.wires import Call

# ruff: noqa: F811

PAIRS = [(agent, wire) for agent in AGENTS for wire in WIRES]
# One for each agent. opencode and pi speak all three wires, so theirs are passed on.
SOME_PAIRS = [
    ("claude", "responses"),
    ("codex", "messages"),
    ("gemini", "chat"),
    ("opencode", "messages"),
    ("pi", "responses"),
]
PROMPT = "Mend the notes"
BEFORE, AFTER = "the old line", 'the "new" líne ✓'
DONE = "All done: “naïve” 日本語 ✓"


@pytest.fixture
def vendor_on(rig):
    """Makes a strict vendor the provider `lab`. Whatever it had to refuse fails the test."""
    vendors = {}

    def start(wire, model="coder-large"):
        rig.lab = vendors[wire] = vendors.get(wire) or StrictVendor(wire, [model])
        rig.configure(json.dumps([wire]))
        return rig.lab

    (rig.home.folder / "notes.txt").write_text(f"{BEFORE}\n")
    (rig.home.folder / "red.png").write_bytes(red_square())
    allow_tools(rig)
    yield start
    for vendor in vendors.values():
        vendor.stop()
    faults = [fault for vendor in vendors.values() for fault in vendor.faults]
    assert not faults, "\n".join(faults)


def red_square(side=32):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = zlib.compress((b"\0" + b"\xff\0\0" * side) * side)
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def allow_tools(rig):
    user = rig.home.user
    rig.plant(user / ".claude/settings.json", {"permissions": {"allow": ["Bash", "Edit"]}})
    codex = user / ".codex/config.toml"
    rig.plant(codex, f'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n{codex.read_text()}')
    rig.plant(user / ".gemini/settings.json", {"tools": {"allowed": ["replace", "run_shell_command"]}})


class Tools:
    """An agent's own tools, by what they do."""

    def __init__(self, rig, agent):
        self._agent, self._folder = agent, rig.home.folder

    def read(self, name):
        path = str(self._folder / name)
        return {
            "claude": Call("Read", {"file_path": path}),
            "codex": Call("view_image", {"path": path})
            if name.endswith(".png")
            else self.shell(f"cat {name}"),
            "gemini": Call("read_file", {"file_path": path}),
            "opencode": Call("read", {"filePath": path}),
            "pi": Call("read", {"path": path}),
        }[self._agent]

    def edit(self):
        path = str(self._folder / "notes.txt")
        change = {"file_path": path, "old_string": BEFORE, "new_string": AFTER}
        return {
            "claude": Call("Edit", change),
            "codex": self.shell(f"echo '{AFTER}' > notes.txt"),
            "gemini": Call("replace", change | {"instruction": "Mend it"}),
            "opencode": Call("edit", {"filePath": path, "oldString": BEFORE, "newString": AFTER}),
            "pi": Call("edit", {"path": path, "edits": [{"oldText": BEFORE, "newText": AFTER}]}),
        }[self._agent]

    def shell(self, command):
        return {
            "claude": Call("Bash", {"command": command}),
            "codex": Call("exec_command", {"cmd": command, "login": False}),
            "gemini": Call("run_shell_command", {"command": command}),
            "opencode": Call("bash", {"command": command, "description": "Run it"}),
            "pi": Call("bash", {"command": command}),
        }[self._agent]


def follow(vendor, *steps):
    """Has the model take these steps, one a turn. Returns the turns, which grow as they are heard."""
    turns = []

    def mind(hearing):
        if not hearing.tools:
            return "A title"
        turns.append(hearing)
        step = steps[min(len(turns), len(steps)) - 1]
        return step(hearing) if callable(step) else step

    vendor.mind = mind
    return turns


def new_results(turns, at):
    return [text for call, text in sorted(turns[at].results.items()) if call not in turns[at - 1].results]


def assert_receipt(rig, vendor, model="coder-large"):
    shown = rig.home.json("session", "show", rig.session.id)
    assert shown["usage"] == pytest.approx(vendor.receipt(), abs=1e-6)
    assert shown["answered_by"] == [model + SNAPSHOT]


@pytest.mark.parametrize(("agent", "wire"), PAIRS)
def test_an_agent_reads_edits_and_rereads_on_any_wire(rig, vendor_on, agent, wire):
    vendor, tools = vendor_on(wire), Tools(rig, agent)
    search = Call("ToolSearch", {"query": "select:mcp__picker__models_list"})
    turns = follow(
        vendor,
        lambda hearing: [
            tools.read("red.png"),
            tools.read("notes.txt"),
            *[search] * hearing.has_tool(search.name),
        ],
        [tools.edit()],
        [tools.read("notes.txt"), tools.shell("env"), Call("models_list")],
        DONE,
    )

    result = rig.start(agent, PROMPT, "--headless", "--thinking", "low")

    assert (result.returncode, result.stdout.strip(), len(turns)) == (0, DONE, 4), result.stderr
    assert (rig.home.folder / "notes.txt").read_text() == f"{AFTER}\n"
    assert BEFORE in new_results(turns, 1)[1]
    assert (len(turns[0].images), len(turns[1].images)) == (0, 1)
    reread, environment, *models = new_results(turns, 3)
    assert "líne ✓" in reread
    assert ["lab:coder-large" in listed for listed in models] == [True]
    assert "HOME=" in environment and "LAB_KEY" not in environment
    assert not any(LAB_KEY in json.dumps(hearing.body) for hearing in vendor.hearings)
    assert [tool.name for tool in turns[0].tools if "websearch" in tool.name.lower().replace("_", "")] == []
    for earlier, later in pairwise(turns[1:]):
        assert later.bill.cached > 0.9 * earlier.bill.input, "the prompt's start changed, or was not marked"
    assert_receipt(rig, vendor)


@pytest.mark.parametrize(("agent", "wire"), SOME_PAIRS)
def test_an_agent_does_the_same_in_a_terminal(rig, vendor_on, agent, wire):
    vendor, tools = vendor_on(wire), Tools(rig, agent)
    turns = follow(vendor, [tools.read("notes.txt")], [tools.edit()], [tools.read("notes.txt")], DONE)

    result = rig.start(agent, PROMPT, "--window", "--thinking", "low")

    assert result.returncode == 0, result.stderr
    rig.until(lambda: "All done" in rig.screen() or vendor.faults)
    assert "líne ✓" in new_results(turns, 3)[0]
    rig.until(
        lambda: rig.home.json("session", "show", rig.session.id)["usage"]["requests"] == len(vendor.bills)
    )
    assert_receipt(rig, vendor)


PATCH = f"*** Begin Patch\n*** Update File: notes.txt\n@@\n-{BEFORE}\n+{AFTER}\n*** End Patch\n"


@pytest.mark.parametrize("wire", WIRES)
def test_codex_on_gpt_5_5_patches_in_free_text_and_searches_for_tools(rig, vendor_on, wire):
    vendor, read = vendor_on(wire, "gpt-5.5"), Tools(rig, "codex").read("notes.txt")
    search = Call("tool_search", {"query": "picker models_list"})
    turns = follow(vendor, [read, search], [Call("apply_patch", PATCH)], [read, Call("models_list")], DONE)

    result = rig.start("codex", PROMPT, "--headless", model="lab:gpt-5.5")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr
    reread, models = new_results(turns, 3)
    assert AFTER in reread and "lab:gpt-5.5" in models
    assert_receipt(rig, vendor, "gpt-5.5")


@pytest.mark.parametrize("wire", WIRES)
def test_codex_on_gpt_6_works_through_javascript(rig, vendor_on, wire):
    def script(tool, argument):
        return Call("exec", f"text(JSON.stringify(await tools.{tool}({json.dumps(argument)})));")

    vendor, read = (
        vendor_on(wire, "gpt-6.2-sol"),
        script("exec_command", {"cmd": "cat notes.txt", "login": False}),
    )
    turns = follow(
        vendor, [read], [script("apply_patch", PATCH)], [read, script("mcp__picker__models_list", {})], DONE
    )

    result = rig.start("codex", PROMPT, "--headless", model="lab:gpt-6.2-sol")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr
    reread, models = new_results(turns, 3)
    assert BEFORE in new_results(turns, 1)[0] and "líne ✓" in reread and "lab:gpt-6.2-sol" in models
    assert_receipt(rig, vendor, "gpt-6.2-sol")


@pytest.mark.parametrize(
    ("agent", "wire"), [("claude", "chat"), ("claude", "responses"), ("codex", "messages")]
)
def test_an_image_in_the_prompt_reaches_the_model(rig, vendor_on, agent, wire):
    turns = follow(vendor_on(wire), DONE)
    arguments = json.dumps(["--image=red.png"] * (agent == "codex"))
    preset = f'presets.look = {{ agent = "{agent}", model = "lab:coder-large", args = {arguments} }}'
    rig.configure(json.dumps([wire]), f'[projects.shop]\npath = "{rig.home.folder}"\n{preset}')

    result = rig.home.run(
        "session", "start", "--preset", "look", "--headless", "--prompt", "Describe @red.png"
    )

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr
    assert len(turns[0].images) == 1


@pytest.mark.parametrize(
    ("agent", "wire", "delegation"),
    [
        (
            "claude",
            "chat",
            Call("Agent", {"description": "Look", "prompt": "Look around", "subagent_type": "Explore"}),
        ),
        ("codex", "chat", Call("spawn_agent", {"message": "Look around"})),
        ("gemini", "messages", Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look around"})),
        (
            "opencode",
            "responses",
            Call("task", {"description": "Look", "prompt": "Look around", "subagent_type": "explore"}),
        ),
    ],
)
def test_a_sub_agent_uses_tools_and_is_on_the_receipt(rig, vendor_on, agent, wire, delegation):
    vendor, found = vendor_on(wire), []

    def mind(hearing):
        if not hearing.tools:
            return "A title"
        if hearing.says("Delegate this"):
            if not hearing.results:
                return [delegation]
            rig.until(lambda: found)  # some run it in the background, and would not wait for it
            return DONE
        if not hearing.results:
            return [Tools(rig, agent).read("notes.txt")]
        found.extend(hearing.results.values())
        return [Call("complete_task", {"result": {"response": "Seen"}})] if agent == "gemini" else "Seen"

    vendor.mind = mind

    result = rig.start(agent, "Delegate this", "--headless")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr
    assert BEFORE in found[0]
    assert_receipt(rig, vendor)


def test_claude_code_counts_its_context_on_a_wire_that_cannot_count(rig, vendor_on):
    follow(vendor_on("chat"), DONE)
    assert rig.start("claude", PROMPT, "--window").returncode == 0
    rig.until(lambda: "All done" in rig.screen())

    rig.tmux("send-keys", "/context")
    rig.until(lambda: "/context" in rig.screen())
    rig.tmux("send-keys", "Enter")

    rig.until(lambda: re.search(r"System tools: [\d.]+k", rig.screen()))


SUMMARY = "<summary>The notes were read twice.</summary>"


def summarising(vendor, *steps):
    """Follows the steps, then answers with a summary until a conversation begins with one."""
    left = list(steps)

    def mind(hearing):
        if hearing.says("read twice"):
            return DONE
        return left.pop(0)() if left and hearing.tools else SUMMARY if not left else "A title"

    vendor.mind = mind


@pytest.mark.parametrize(
    ("agent", "wire"), [("claude", "chat"), ("claude", "responses"), ("opencode", "messages")]
)
def test_an_overflow_makes_the_agent_compact_and_go_on(rig, vendor_on, agent, wire):
    vendor, tools = vendor_on(wire), Tools(rig, agent)
    summarising(vendor, lambda: [tools.read("notes.txt")], lambda: [tools.shell("true")], vendor.overflow)

    result = rig.start(agent, PROMPT, "--headless")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr


def test_codex_compacts_when_it_is_resumed_after_an_overflow(rig, vendor_on):
    vendor = vendor_on("messages")
    summarising(vendor, vendor.overflow)
    assert "ran out of room" in rig.start("codex", PROMPT, "--headless").stderr

    result = rig.home.run("session", "resume", rig.session.id, "--headless", "--prompt", "Go on")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr


@pytest.mark.parametrize(("agent", "wire"), [("claude", "chat"), ("codex", "messages")])
def test_the_tokens_that_a_vendor_counts_make_the_agent_compact(rig, vendor_on, agent, wire):
    vendor, tools = vendor_on(wire), Tools(rig, agent)

    def read(padding):
        vendor.padding = padding
        return [tools.read("notes.txt")]

    summarising(vendor, lambda: read(0), lambda: read(0), lambda: read(180_000))

    result = rig.start(agent, PROMPT, "--headless")

    assert (result.returncode, result.stdout.strip()) == (0, DONE), result.stderr


@pytest.mark.parametrize("agent", AGENTS)
def test_a_session_resumes_on_each_other_wire(rig, vendor_on, agent):
    """Each vendor refuses a signature that is not its own, and the model's id stays the same."""
    tools = Tools(rig, agent)
    for number, wire in enumerate(("messages", "responses", "chat", "messages")):
        turns = follow(vendor_on(wire), [tools.shell(f"echo round-{number}")], f"Answer {number}")
        rig.lab.forgive_earlier_calls()
        command = ["resume", rig.session.id] if number else ["start", "--model", f"{agent}/lab:coder-large"]

        result = rig.home.run(
            "session", *command, "--headless", "--thinking", "low", "--prompt", f"Question {number}"
        )

        assert (result.returncode, result.stdout.strip()) == (0, f"Answer {number}"), (wire, result.stderr)
        for earlier in range(number):
            assert turns[-1].says(f"Question {earlier}") and turns[-1].says(f"Answer {earlier}")
        assert re.findall(r"round-\d", "".join(turns[-1].results.values())) == [
            f"round-{n}" for n in range(number + 1)
        ]


@pytest.mark.parametrize("place", ["--headless", "--window"])
@pytest.mark.parametrize(("agent", "wire"), SOME_PAIRS)
def test_a_spent_budget_stops_the_agent_with_a_message_that_it_shows(rig, vendor_on, agent, wire, place):
    vendor = vendor_on(wire)

    def spend(hearing):
        vendor.padding = 30_000
        return [Tools(rig, agent).read("notes.txt")]

    turns = follow(vendor, spend)

    result = rig.start(agent, PROMPT, place, "--budget", "0.05")

    if place == "--headless":
        assert result.returncode == 1 and "budget" in result.stderr
    else:
        rig.until(lambda: re.search(r"has\s+spent\s+\$0\.", rig.screen()))
    assert len(turns) == 1
