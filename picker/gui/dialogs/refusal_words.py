"""A refusal in the window's words. The gate's own message is for programs, and names ids and settings."""

from picker.errors import FailureKind, Refusal
from picker.gate.preview import Preview
from picker.gate.request import Request
from picker.gui.home.cures import REPLACES_REMEDY, advice_of
from picker.gui.home.row_painter import model_name
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import sentence, truncate_name

# What a provider did when it was asked for its list.
_FAILURES: dict[FailureKind, str] = {
    "name lookup failed": "cannot be found",
    "TLS failed": "gave no secure connection",
    "proxy failed": "cannot be reached through the proxy",
    "unreachable": "cannot be reached",
    "timed out": "took too long to answer",
    "no key": "has no key",
    "key rejected": "rejected the key",
    "rate limited": "is getting too many requests",
    "refused": "turned the request down",
    "not a model list": "sent no list of models",
    "too large": "sent too long a list",
    "redirected": "sent Picker elsewhere",
    "server error": "has a fault",
}
_OF_THE_MODEL = ("model_not_offered", "policy_denied", "provider_disabled", "api_key_not_found")


def refusal_words(snapshot: Snapshot, request: Request, refusal: Refusal, shown: Preview) -> str:
    """Why, and what to do unless a button or the choices say that. `shown` is the request's preview."""
    clauses = _clauses(snapshot, request, refusal, shown)
    if not clauses:
        is_a_button = refusal.code == "budget_exceeded" or REPLACES_REMEDY & {*refusal.cures}
        remedy = "" if refusal.lists_choices or is_a_button else refusal.remedy
        clauses = [sentence(refusal.why), sentence(refusal.detail or ""), sentence(remedy)]
    return " ".join(f"{clause.removesuffix('.')}." for clause in clauses if clause)


def _clauses(snapshot: Snapshot, request: Request, refusal: Refusal, shown: Preview) -> list[str]:
    """None where the gate's words will do."""
    agent = ALL_ABILITIES[shown.agent].label
    typed = f"“{truncate_name(request.model or refusal.model or '')}”"
    model = model_name(shown.entry) if shown.entry else typed
    listing = snapshot.listings.get(refusal.provider or "")
    match refusal.code:
        case "models_unavailable" if listing and (failure := listing.failure):
            provider = snapshot.label(refusal.provider or "")
            return [f"{provider} {_FAILURES[failure.kind]}", _capitalised(failure.cause)]
        case "models_unavailable" if listing:
            return [f"{snapshot.label(refusal.provider or '')} lists no models"]
        case "models_unavailable" if refusal.provider:
            return [f"{snapshot.label(refusal.provider)} needs a key"]
        case "models_unavailable":
            return [f"{agent} has no provider to run {model} on"]
        case "model_required" if "add_provider" in refusal.cures:
            return ["Picker has no models yet", "Add a provider, and its models appear in the list"]
        case "model_required" if "add_key" in refusal.cures:
            return [f"There are no models until {snapshot.label(refusal.provider or '')} has one"]
        case "model_required" if not refusal.remedy:
            return ["No model is chosen"]
        case "model_not_allowed" if refusal.model:
            return [f"{refusal.project} allows only some models, and {model} is not among them"]
        case "model_system_only":
            return [f"{model} is reserved, or is not made for chat"]
        case "read_only_needs_claude":
            return [f"{agent} has no read-only mode"]
        case "thinking_not_offered":
            return [f"{model if refusal.model else 'Its default model'} has no such level in {agent}"]
        case "model_not_offered" if not shown.entry:
            is_shared = refusal.detail is not None
            return [
                f"{'More than one provider has' if is_shared else 'No provider has'} a model called {typed}"
            ]
        case code if code in _OF_THE_MODEL and (obstacle := shown.obstacle) and obstacle.provider:
            borrowed = refusal.detail if code == "policy_denied" else None
            return [
                f"{model} cannot run: {obstacle.why}",
                sentence(borrowed or ""),
                sentence(advice_of(obstacle)),
            ]
    return []


def _capitalised(cause: str) -> str:
    """Unless it begins with a host's name."""
    return sentence(cause) if cause.partition(" ")[0].isalpha() else cause
