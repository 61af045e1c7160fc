"""What the button for each of the gate's cures says."""

from picker.errors import Cure
from picker.gui.data.choice import Choice
from picker.state.explanations import Explanation
from picker.state.model_list import trouble_of

CURE_LABELS: dict[Cure, str] = {
    "add_key": "Add key",
    "add_provider": "Add provider",
    "allow": "Allow here",
    "declare": "Declare",
    "enable": "Enable",
    "retry": "Retry",
    "unhide": "Unhide",
    "unroute": "Remove override",
    "use_chat": "Use in chat",
}
# The others stand beside the remedy, which says what Picker cannot do for the person.
REPLACES_REMEDY = CURE_LABELS.keys() - {"retry", "use_chat"}


def cure_of(obstacle: Explanation | None, *, is_new: bool) -> Cure | None:
    """A session that has begun keeps its agent."""
    cure = obstacle.cure if obstacle else None
    return None if cure == "use_chat" and not is_new else cure


def cure_for(choice: Choice) -> tuple[Cure | None, str]:
    """What would let the choice run, and its subject."""
    entry, obstacle = choice.preview.entry, choice.preview.obstacle
    if entry and obstacle and (cure := cure_of(obstacle, is_new=choice.is_new)):
        return cure, subject_of(cure, entry.id, obstacle.provider)
    if entry and trouble_of(choice.live.snapshot, entry) == "key rejected":
        return "add_key", entry.route.provider
    return None, ""


def advice_of(obstacle: Explanation) -> str:
    """What to do, unless the cure's button says it."""
    return "" if obstacle.cure in REPLACES_REMEDY else obstacle.in_window or obstacle.remedy


def subject_of(cure: Cure, model_id: str, provider: str) -> str:
    """A model's id, or a provider's."""
    is_declared = cure == "declare" and model_id.startswith(f"{provider}:")
    return model_id if is_declared or cure in ("allow", "unhide", "unroute", "use_chat") else provider
