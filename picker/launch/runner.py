"""Running a coding agent's session: everything that a door calls."""

from picker.launch.handoff import open_in_terminal, run_session_command
from picker.launch.headless import run_headless
from picker.launch.interactive import run_here
from picker.launch.jobs import Description, check_prompt, describe
from picker.launch.stopping import restart_session, stop_session

__all__ = [
    "Description",
    "check_prompt",
    "describe",
    "open_in_terminal",
    "restart_session",
    "run_headless",
    "run_here",
    "run_session_command",
    "stop_session",
]
