"""A plan as people review it and as programs read it. Neither form holds a secret or the prompt."""

import shlex
from typing import Any

from picker.catalog.abilities import CHAT
from picker.gate.command import Description, describe
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.state.explanations import prices
from picker.state.snapshot import ALL_ABILITIES
from picker.text import dollars


def plan_report(context: Context, plan: Plan) -> dict[str, Any]:
    report = {
        name: value
        for name, value in plan.to_json().items()
        if name not in ("facts", "args", "system_prompt", "compared")
    }
    command, notes, withheld, _ = _description(context, plan)
    return report | {"command": command, "notes": notes, "withheld": withheld}


def _description(context: Context, plan: Plan) -> Description:
    return Description([], []) if plan.agent == CHAT else describe(context, plan)


def plan_fields(context: Context, plan: Plan, *, is_resumed: bool = False) -> dict[str, str]:
    route = context.snapshot().label(plan.provider)
    command, notes, withheld, _ = _description(context, plan)
    fields = {
        "Agent": ALL_ABILITIES[plan.agent].label + (", read-only" if plan.read_only else ""),
        "Model": plan.model or "its own default",
        "Sent as": plan.wire_model if plan.model != f"{plan.provider}:{plan.wire_model}" else None,
        "Thinking": plan.thinking or "default",
        "Endpoint": f"{plan.endpoint} ({route}, {plan.wire})" if plan.endpoint else f"{route}'s own",
        "Payer": plan.paid_by,
        "Price": None if plan.payer == "login" else prices(plan.facts),
        "Budget": None if plan.budget is None else f"{dollars(plan.budget)}, with its tasks",
        "Project": plan.project,
        "Preset": plan.preset,
        "Folder": f"a new worktree of {plan.folder}" if plan.worktree and not is_resumed else plan.folder,
        "Command": shlex.join(command),
        "Withheld": ", ".join(withheld),
        "Notes": "\n".join(notes),
    }
    return {name: value for name, value in fields.items() if value}
