"""Asking before a worktree is merged or discarded."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from picker.errors import PickerError
from picker.gui.changes.rows import visible
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import frame, label
from picker.gui.threads import in_background
from picker.sessions.finish import discard_session, merge_session, require_worktree, running_in
from picker.state.context import Context
from picker.system.losses import Losses
from picker.system.merges import branch_at_origin, preview_merge
from picker.system.worktrees import Worktree, losses_of
from picker.text import counted, sentence

_NAMES_SHOWN = 100


async def ask_to_merge(
    parent: QWidget, context: Context, session_id: str, then: Callable[[], object]
) -> None:
    worktree, is_running = await in_background(_look, context, session_id)
    title = (await in_background(context.store.sessions.require, session_id)).title
    into = await in_background(branch_at_origin, worktree, context.env)
    try:
        trial = await in_background(preview_merge, worktree, context.env, into)
    except PickerError as error:
        if isValid(parent):
            _say_why_not(parent, error)
        return

    async def merge() -> None:
        await in_background(lambda: merge_session(context, session_id, trial.into, stop=is_running))
        then()

    shown = str(worktree.origin).replace(str(Path.home()), "~", 1)
    notes = [
        f"The work on {worktree.branch} goes into your checkout, {shown}.",
        f"Anything uncommitted is committed as “{title}”.",
        f"The checkout was on {worktree.base} at the launch." if worktree.base not in ("", into) else "",
        "The agent is still open, and is stopped first." if is_running else "",
    ]
    if isValid(parent):
        sheet = Sheet(parent, f"Merge into {trial.into}?", 520)
        sheet.body.addWidget(label(" ".join(filter(None, notes)), "dim", wrap=True))
        sheet.body.addWidget(_card({"changed path": trial.files}))
        sheet.add_button("Cancel", sheet.reject)
        sheet.add_button(
            "Stop and merge" if is_running else "Merge", lambda: sheet.attempt(merge), primary=True
        )
        sheet.present()


async def ask_to_discard(
    parent: QWidget, context: Context, session_ids: Sequence[str], then: Callable[[], object]
) -> None:
    found = [await in_background(_look, context, session_id) for session_id in session_ids]
    losses = [await in_background(losses_of, worktree, context.env) for worktree, _ in found]
    is_running, is_one = any(running for _, running in found), len(found) == 1
    waiting = list(zip(session_ids, losses, strict=True))

    async def discard() -> None:
        try:
            while waiting:
                await in_background(lambda: discard_session(context, *waiting[0], stop=is_running))
                del waiting[0]
        finally:
            then()

    cards = [
        _losses_card(worktree, lost)
        for (worktree, _), lost in zip(found, losses, strict=True)
        if not lost.is_nothing
    ]
    notes = [
        "Its folder and branch go." if is_one else "Their folders and branches go.",
        "Any agent that is still open there is stopped first." if is_running else "",
        "This exists nowhere else, and is lost for good:" if cards else "No work is lost.",
    ]
    title = "Discard this worktree?" if is_one else f"Discard {len(found)} worktrees?"
    if isValid(parent):
        confirm(parent, title, " ".join(filter(None, notes)), "Discard", discard, *cards)


def _look(context: Context, session_id: str) -> tuple[Worktree, bool]:
    worktree = require_worktree(context, session_id)
    return worktree, bool(running_in(context, worktree.folder))


def _say_why_not(parent: QWidget, error: PickerError) -> None:
    sheet = Sheet(parent, "This cannot be merged yet", 520)
    sheet.body.addWidget(TextBlock(f"{sentence(str(error))}."))
    sheet.body.addWidget(label("Nothing has changed, in your checkout or in the worktree.", "dim", wrap=True))
    sheet.add_button("Close", sheet.accept, primary=True)
    sheet.present()


def _losses_card(worktree: Worktree, losses: Losses) -> QWidget:
    unknown = {"whole folder": [f"{worktree.folder}: {losses.unknown}"]} if losses.unknown else {}
    return _card(losses.by_kind() | unknown, worktree.branch)


def _card(kinds: dict[str, list[str]], title: str = "") -> QWidget:
    parts: list[QWidget] = [label(title, "strong", wrap=True)] if title else []
    for kind, names in kinds.items():
        more = [f"and {len(names) - _NAMES_SHOWN:,} more"] if names[_NAMES_SHOWN:] else []
        listed = TextBlock("\n".join([*map(visible, names[:_NAMES_SHOWN]), *more]))
        listed.setFont(font(12, mono=True))
        parts.append(
            laid_out(QWidget(), column(label(counted(len(names), kind), "small"), listed, spacing=3))
        )
    return laid_out(frame("card"), column(*parts, margins=(14, 10, 14, 12), spacing=10))
