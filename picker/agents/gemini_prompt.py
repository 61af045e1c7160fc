"""A first prompt for Gemini CLI's terminal, which has no way in for one but an argument.

A script that Node runs first adds that argument inside the process, where other users cannot read it.
"""

import json
import re
from pathlib import Path

from picker.agents.job import Delivery

_PRELOAD = """\
const { existsSync, readFileSync, realpathSync, rmSync } = require("node:fs")
const { pathToFileURL } = require("node:url")
const { file, options, escape } = JSON.parse(process.env.PICKER_GEMINI_RUN)

// Its first process only starts a second one, and would show that one's arguments.
if (process.env.GEMINI_CLI_NO_RELAUNCH || process.env.SANDBOX) {
  process.env.NODE_OPTIONS = options
  if (existsSync(file)) {
    process.argv.push(`--prompt-interactive=${escape}${readFileSync(file, "utf8")}`)
    mendClient().catch(() => {})
  }
}

// It would send the prompt while it is still loading the history, and go on without that.
async function mendClient() {
  const entry = realpathSync(process.argv[1])
  const [, core] = readFileSync(entry, "utf8").match(/FatalError.*import\\("(.+?)"\\)/)
  const client = (await import(new URL(core, pathToFileURL(entry)))).GeminiClient.prototype
  const { resumeChat, sendMessageStream } = client
  let resumed
  client.resumeChat = function (...rest) {
    return (resumed = resumeChat.apply(this, rest))
  }
  client.sendMessageStream = async function* (request, ...rest) {
    client.sendMessageStream = sendMessageStream
    rmSync(file, { force: true }) // only now, since signing in starts the process anew
    await resumed
    const [first, ...others] = [request].flat()
    const text = first.text ?? first
    if (escape && text.startsWith(escape)) request = [{ text: text.slice(1) }, ...others]
    return yield* sendMessageStream.call(this, request, ...rest)
  }
}
"""


def terminal_delivery(prompt: str, own_folder: Path, node_options: str) -> Delivery:
    # While its servers start, it takes even a path for a command that one of them may bring.
    escape = "\\" if re.match(r"\s*/", prompt) else ""
    run = {"file": str(own_folder / "prompt"), "options": node_options, "escape": escape}
    preload = json.dumps(str(own_folder / "prompt.cjs"), ensure_ascii=False)
    env = {
        "NODE_OPTIONS": f"{node_options} --require={preload}".lstrip(),
        "PICKER_GEMINI_RUN": json.dumps(run),
    }
    return Delivery(env=env, files={"prompt.cjs": _PRELOAD, "prompt": prompt})
