"""What the button for each of the gate's cures says."""

from picker.errors import Cure
from picker.state.explanations import Explanation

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


def advice_of(obstacle: Explanation) -> str:
    """What to do, unless the cure's button says it."""
    return "" if obstacle.cure in REPLACES_REMEDY else obstacle.in_window or obstacle.remedy


def subject_of(cure: Cure, model_id: str, provider: str) -> str:
    """A model's id, or a provider's."""
    is_declared = cure == "declare" and model_id.startswith(f"{provider}:")
    return model_id if is_declared or cure in ("allow", "unhide", "unroute", "use_chat") else provider
