"""How an agent in a terminal tells its runner what it does: a file for each event, in a folder of the session's.

After each it writes to the folder's bell, a named pipe that wakes the runner. Nothing here starts Picker, prints
or waits, and nothing fails: to most agents, a hook's status 2 is an order to drop the prompt.
"""

import sys
from collections.abc import Iterable
from typing import Any

FOLDER_VARIABLE = "PICKER_EVENTS"
BELL = "bell"
_SECONDS = 10

# Both read the same in every shell that an agent may choose. The bell is opened for reading too, so as not to block.
POSIX_COMMAND = (
    f"""sh -c 'exec 2>/dev/null; test -d "${FOLDER_VARIABLE}" && cd "${FOLDER_VARIABLE}" """
    f"&& cat >$$ && echo 1<>{BELL} || cat >/dev/null; exit 0'"
)
WINDOWS_COMMAND = (
    'powershell -NoProfile -NonInteractive -Command "try { [IO.File]::WriteAllText([IO.Path]::Combine('
    f"(Get-Item Env:{FOLDER_VARIABLE} -ErrorAction Stop).Value, [Guid]::NewGuid().ToString()), "
    '[IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()) } catch {}; exit 0"'
)
COMMAND = WINDOWS_COMMAND if sys.platform == "win32" else POSIX_COMMAND

# The same for a plugin, as the start of its module. The agent's own children do not get the variable.
TELL_IN_JAVASCRIPT = f"""\
import {{ writeFileSync as writeEvent }} from "node:fs"

const inbox = (globalThis.pickerInbox ??= {{ folder: process.env.{FOLDER_VARIABLE}, told: 0 }})
delete process.env.{FOLDER_VARIABLE}

function tell(event) {{
  if (!inbox.folder) return
  try {{
    writeEvent(`${{inbox.folder}}/${{process.pid}}-${{inbox.told++}}`, JSON.stringify(event))
    writeEvent(`${{inbox.folder}}/{BELL}`, "\\n", {{ flag: "r+" }})
  }} catch {{}}
}}
"""


def hook_table(events: Iterable[str], **options: Any) -> dict[str, list[dict[str, Any]]]:
    """In the form that Claude Code, Codex and Gemini CLI share."""
    hook = {"type": "command", "command": COMMAND, "timeout": _SECONDS} | options
    return {event: [{"hooks": [hook]}] for event in events}
