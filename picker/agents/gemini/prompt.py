"""A script that Node runs before Gemini CLI, so that prompts stay private and whole.

Its terminal has no way in for a first prompt but an argument. The script adds that inside the process, where
other users cannot read it. It also keeps the prompts that a resume would drop, and the images that a prompt names.
"""

import json
import re

from picker.agents.job import Delivery, Job

_PRELOAD = """\
const { existsSync, readFileSync, realpathSync, rmSync } = require("node:fs")
const { isAbsolute, relative } = require("node:path")
const { pathToFileURL } = require("node:url")
const { file, options, escape } = JSON.parse(process.env.PICKER_GEMINI_RUN)

// Its first process only starts a second one, and would show that one's arguments.
if (process.env.GEMINI_CLI_NO_RELAUNCH || process.env.SANDBOX) {
  process.env.NODE_OPTIONS = options
  if (file && existsSync(file)) process.argv.push(`--prompt-interactive=${escape}${readFileSync(file, "utf8")}`)
  mendClient().catch(() => {})
}

// It takes a message that starts with "/" or "?" for a command and drops it, though it was sent to the model.
function wholeHistory(core, messages) {
  const guard = { text: "." }
  const guarded = messages.map((message) =>
    message.type === "user" && /^\\s*[/?]/.test(core.partListUnionToString(message.content ?? ""))
      ? { ...message, content: [guard, message.content].flat() }
      : message,
  )
  const history = core.convertSessionToClientHistory(guarded)
  for (const { content } of history) content.parts = content.parts.filter((part) => part !== guard)
  return history
}

// For "@red.png" it asks for the whole path, and then skips an image that was not asked for by its relative one.
function keepImages(tool) {
  const { build } = tool
  tool.build = function (request, ...rest) {
    const near = request.include?.filter?.(isAbsolute).map((path) => relative(this.config.getTargetDir(), path))
    return build.call(this, near ? { ...request, include: [...request.include, ...near] } : request, ...rest)
  }
}

async function mendClient() {
  const entry = realpathSync(process.argv[1])
  const [, corePath] = readFileSync(entry, "utf8").match(/FatalError.*import\\("(.+?)"\\)/)
  const core = await import(new URL(corePath, pathToFileURL(entry)))
  if (core.ReadManyFilesTool) keepImages(core.ReadManyFilesTool.prototype)
  const client = core.GeminiClient.prototype
  const { resumeChat, sendMessageStream } = client
  let resumed
  client.resumeChat = function (history, session, ...rest) {
    try {
      history = wholeHistory(core, session.conversation.messages)
    } catch {} // another version's own history is better than none
    return (resumed = resumeChat.call(this, history, session, ...rest))
  }
  const hasPrompt = file && existsSync(file)
  client.sendMessageStream = async function* (request, ...rest) {
    client.sendMessageStream = sendMessageStream
    if (hasPrompt) rmSync(file, { force: true }) // only now, since signing in starts the process anew
    await resumed // or it would send the first message while it is still loading the history, and go on without that
    const [first, ...others] = [request].flat()
    const text = first?.text ?? first
    if (hasPrompt && escape && text.startsWith(escape)) request = [{ text: text.slice(1) }, ...others]
    return yield* sendMessageStream.call(this, request, ...rest)
  }
}
"""


def preloaded(job: Job, terminal_prompt: str = "") -> Delivery:
    """The script, and the prompt for it to hand over."""
    # While its servers start, it takes even a path for a command that one of them may bring.
    escape = "\\" if re.match(r"\s*/", terminal_prompt) else ""
    options, files = job.env.get("NODE_OPTIONS", ""), {"prompt.cjs": _PRELOAD}
    run = {"options": options, "escape": escape}
    if terminal_prompt:
        run["file"], files["prompt"] = str(job.own_folder / "prompt"), terminal_prompt
    preload = json.dumps(str(job.own_folder / "prompt.cjs"), ensure_ascii=False)
    env = {"NODE_OPTIONS": f"{options} --require={preload}".lstrip(), "PICKER_GEMINI_RUN": json.dumps(run)}
    return Delivery(env=env, files=files)
