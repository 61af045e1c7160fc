"""The runner of `picker exec`: any program, with a bridge in its environment."""

from collections.abc import Sequence

from picker.bridge.server import open_bridge
from picker.errors import AgentError
from picker.events import Activity, OnEvent
from picker.gate.command import TASK_VARIABLE, session_folder, withheld_environment
from picker.sessions.process import session_process
from picker.sessions.runner import Ending, Run
from picker.system.signals import keys_left_to_the_child
from picker.text import truncate_name

# Some libraries read these first, and would go past the bridge or send it another key.
_RIVALS = ("OPENAI_API_BASE", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY")


async def run_program(command: Sequence[str], run: Run, emit: OnEvent) -> Ending:
    """Call it on the main thread."""
    context, plan, name = run.context, run.plan, truncate_name(command[0])
    async with open_bridge(context, run.session_id, plan, emit, None) as bridge:
        origin, token = bridge.address
        kept = withheld_environment(context, plan)
        env = {variable: value for variable, value in kept.items() if variable not in _RIVALS} | {
            "OPENAI_BASE_URL": f"{origin}/v1",
            "ANTHROPIC_BASE_URL": origin,
            "GOOGLE_GEMINI_BASE_URL": origin,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), token),
            "PICKER_MODEL": plan.wire_model or "",
            TASK_VARIABLE: run.session_id,
            "PWD": plan.folder,
        }
        session_folder(context.paths, run.session_id).mkdir(parents=True, exist_ok=True, mode=0o700)
        with keys_left_to_the_child():
            async with session_process(run, name, command, env, emit) as program:
                emit(Activity("working"))
                status = await program.wait()
    if status:
        raise AgentError(f"{name} exited with status {status}", status)
    return Ending(status)
