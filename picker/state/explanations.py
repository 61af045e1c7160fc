"""Why a model is left out, and what would bring it in, in words."""

from typing import NamedTuple

from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.catalog.facts import WIRE_LABELS, Facts
from picker.catalog.offer import Scope
from picker.catalog.reasons import Reason
from picker.errors import Cure
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import tokens


class Explanation(NamedTuple):
    why: str
    remedy: str
    cure: Cure | None = None  # what the window can do about it in a click
    provider: str = ""  # the one that the cure is for
    of_agent: str = ""  # `why` without its subject, where that is the agent
    in_window: str = ""  # the remedy, where that names a key of the settings file

    def __str__(self) -> str:
        return f"{self.why}; {self.remedy}" if self.remedy else self.why


def explain(snapshot: Snapshot, model_id: str, reason: Reason, project: Project | None = None) -> Explanation:
    return _explanation(snapshot, model_id, reason, project)._replace(provider=reason.provider)


def _explanation(
    snapshot: Snapshot, model_id: str, reason: Reason, project: Project | None = None
) -> Explanation:
    provider = snapshot.providers.get(reason.provider)
    served_by = snapshot.label(reason.provider)
    agent = ALL_ABILITIES.get(reason.agent, ALL_ABILITIES["chat"])
    owners = [ALL_ABILITIES[name].label for name in snapshot.inventory.login_agents(model_id)]
    use_login = f"run it with {' or '.join(owners)}, whose login serves it" if owners else ""

    def about_agent(what: str, remedy: str, cure: Cure | None = None) -> Explanation:
        return Explanation(f"{agent.label} {what}", remedy, cure, of_agent=what)

    match reason.code:
        case "hidden":
            return Explanation(
                "it is hidden", "it still starts when named; remove it from hidden_models", "unhide"
            )
        case "policy_denied" if snapshot.policy.state == "blocked":
            return Explanation("the policy cannot be read, which denies everything", "ask your administrator")
        case "policy_denied":
            return Explanation(f"the policy does not allow it on {served_by}", "ask your administrator")
        case "provider_disabled" if provider and provider.settings.enabled:
            return Explanation(
                f"{served_by} is not set up", f"add [providers.{provider.id}] to the settings", "enable"
            )
        case "provider_disabled":
            return Explanation(
                f"{served_by} is disabled", f"set enabled = true for {reason.provider}", "enable"
            )
        case "no_key" if provider:
            remedy = ", or ".join(filter(None, [use_login, provider.missing_key]))
            return Explanation(f"{served_by} needs a key", remedy, "add_key")
        case "no_key":
            return Explanation(
                f"{served_by} is not set up", use_login or "add it as a provider", "add_provider"
            )
        case "key_rejected":
            return Explanation(f"{served_by} rejected its key", use_login or "replace the key", "add_key")
        case "not_listed" if is_misrouted(snapshot, model_id, reason):
            why = f"an override sends it to {served_by}, which does not list it"
            return Explanation(why, "remove it from route_overrides", "unroute")
        case "not_listed" if provider and not provider.discovers:
            return Explanation(
                f"it is not declared for {served_by}", "add it to the provider's models", "declare"
            )
        case "not_listed":
            return Explanation(f"{served_by} does not list it", use_login or "choose a model that it lists")
        case "no_route":
            return Explanation(
                "no route that is in use serves it",
                'add "direct" to route_priority',
                in_window="turn on the direct route in Settings, under Models",
            )
        case "login_only":
            return Explanation(f"{served_by} serves it only on a login", use_login or "sign in to its agent")
        case "not_on_login":
            return Explanation("the agent's login does not serve it", f"add a key for {served_by}", "add_key")
        case "no_login":
            return about_agent(f"has no login for {served_by}", "sign in there, or pay with a key")
        case "system_only":
            return Explanation(
                "it is reserved, or not a chat model",
                "if it is one, declare it with system_only = false",
                in_window="choose another",
            )
        case "not_allowed":
            name = project.name if project else "the project"
            return Explanation(f"{name} does not allow it", "add it to the project's allowed_models", "allow")
        case "no_wire":
            facts = snapshot.inventory.described(model_id).facts
            served = [
                wire for wire in (provider.bases if provider else ()) if wire in (facts.wires or WIRE_LABELS)
            ]
            what = f"cannot use {served_by}, which serves it over {' and '.join(served) or 'other APIs'} only"
            return about_agent(
                what, "choose another agent, or add chat completions to the provider's APIs if it has them"
            )
        case "no_tools":
            return about_agent("needs tool calling, which it lacks", "use it in a chat instead", "use_chat")
        case "altered_id":
            return about_agent("would not send its id unchanged", "choose another agent")
        case "small_context":
            context = snapshot.inventory.described(model_id).facts.context
            why = f"its context is {tokens(context)} and {agent.label} needs {tokens(agent.min_context)}"
            remedy = provider.preset.context_remedy if provider else "choose a larger model"
            return Explanation(
                why, remedy, "use_chat", of_agent=f"needs {tokens(agent.min_context)} of context"
            )
        case "malformed":
            return Explanation("its id is not of the form provider:model", "correct it in the settings")


def is_misrouted(snapshot: Snapshot, model_id: str, reason: Reason) -> bool:
    """Whether an override is what sent the model to a provider that lacks it."""
    return (
        reason.code == "not_listed"
        and not model_id.startswith(f"{reason.provider}:")
        and snapshot.inventory.find(model_id, CHAT, Scope()) == reason
    )


def prices(facts: Facts) -> str | None:
    """Dollars per million tokens, in and out."""
    if facts.input_price is None or facts.output_price is None:
        return "free" if facts.local else None
    if facts.input_price == 0 == facts.output_price:
        return "free"
    return " / ".join(_dollars(amount) for amount in (facts.input_price, facts.output_price))


def _dollars(amount: float) -> str:
    return f"${amount:.2f}".removesuffix(".00") if amount >= 0.01 else f"${amount:.2g}"


def entry_price(entry: Entry) -> str | None:
    return "on login" if entry.login else prices(entry.facts)


def route_label(snapshot: Snapshot, entry: Entry) -> str:
    if entry.login:
        return entry.login.label
    label = snapshot.label(entry.route.provider)
    return label if entry.id.startswith(f"{entry.route.provider}:") else f"via {label}"


def payer_label(snapshot: Snapshot, entry: Entry) -> str:
    """Where it runs and who pays: "OpenRouter, key from OPENROUTER_API_KEY"."""
    if entry.login:
        return entry.login.label
    provider = snapshot.providers[entry.route.provider]
    return f"{provider.label}, {'on this computer' if entry.facts.local else provider.paid_by}"
