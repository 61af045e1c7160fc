"""Trying, saving and removing a provider, for the window and the command line."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import tomlkit

from picker.config import keys
from picker.config.edits import Change, Document, membership, setting
from picker.config.text_files import decode, read_bytes
from picker.errors import DoubtError, FileError, PickerError, ProviderError
from picker.providers.addresses import filled_in, origin_of
from picker.providers.credentials import unlocked
from picker.providers.presets import GENERATED, ProviderType, all_presets
from picker.providers.provider import Provider
from picker.providers.unlisted import is_unconfirmed
from picker.state.context import Context
from picker.state.health import CURES
from picker.state.policy_names import borrowing
from picker.text import counted, sentence

if TYPE_CHECKING:
    from picker.providers.probe import Findings


class Draft(NamedTuple):
    name: str
    values: dict[str, object]  # the keys of its table; None leaves one out
    pasted_key: str | None

    def change(self, document: Document) -> None:
        values, preset = self.values, all_presets().get(self.name)
        # A pasted key can be gone at the next start, and GITHUB_TOKEN must not take its place unasked.
        if self.pasted_key and preset and len(preset.variables) > len(preset.key_variables):
            values = values | {"api_key_env": ""}
        setting({("providers", self.name, key): value for key, value in values.items()})(document)
        if self.name not in document.get("providers", {}):
            setting({("providers", self.name, "enabled"): True})(document)


def preset_draft(preset: ProviderType, address: str | None, variable: str | None, key: str | None) -> Draft:
    values: dict[str, object] = {"base_url": address, "api_key_env": variable}
    return Draft(preset.id, {"type": type_to_state(preset, preset.id, address), **values}, key)


def suggested_draft(preset: ProviderType, variable: str, env: Mapping[str, str]) -> Draft | None:
    """None if the person has more to tell: its address, a blank that no variable fills, or its models."""
    try:
        address = filled_in(preset, env) if preset.template else None
    except ValueError:
        return None
    return preset_draft(preset, address, variable, None) if preset.discover and preset.usual_base else None


def type_to_state(preset: ProviderType, name: str, address: str | None) -> str | None:
    """None where the name says it. Beside an address, a generated preset's name does not."""
    return None if name == preset.id and not (address and name in GENERATED) else preset.id


def address_with(preset: ProviderType, answers: Mapping[str, str]) -> str:
    try:
        return filled_in(preset, answers)
    except ValueError as error:
        raise PickerError(f"{sentence(str(error))}.") from None


def pasted_key(text: str) -> str:
    """The key alone, out of the line that people copy from a manual or a shell's start-up file."""
    key = re.sub(r"^((export|set) +)?\w+_(KEY|TOKEN|PAT|BEDROCK) *= *", "", text.strip().lstrip("\ufeff"))
    key = re.sub(r"(?i)^(authorization: *)?bearer +", "", key.strip("\"'“”‘’`"))
    return keys.usable_key(key, "the key")


def try_out(context: Context, draft: Draft) -> "Findings":
    """Blocks, and saves nothing. A key that is rejected is a DoubtError."""
    try:
        return _probe(context, draft)
    except ProviderError as error:
        if error.kind == "key rejected":
            raise DoubtError(f"{sentence(str(error))}. {_other_hosts(draft) or CURES[error.kind]}") from None
        raise PickerError(f"{sentence(str(error))}. {CURES[error.kind]}") from None


def _other_hosts(draft: Draft) -> str | None:
    """A key in a variable that several presets share is more often for another of them than wrong."""
    variable = draft.values.get("api_key_env")
    sharing = [name for name, preset in all_presets().items() if variable in preset.variables]
    others = [name for name in sharing if name != draft.name]
    return f"{variable} may be for {' or '.join(others)}." if others and draft.name in sharing else None


def summary(found: "Findings") -> str:
    names = list(found.models or ())
    if found.models is None:
        return "It answers."
    if is_unconfirmed(found.models):
        return f"It has no list: {counted(len(names), 'model')} offered, not confirmed."
    examples = f" ({', '.join(names[:3])}{', …' if len(names) > 3 else ''})" if names else ""
    return f"Found {counted(len(names), 'model')}{examples}."


def check_new(context: Context, draft: Draft) -> None:
    """Blocks. Any failure of a provider that is being added is a DoubtError, since its address may be wrong."""
    as_provider(context, draft)  # settings that cannot be used are beyond doubt
    try:
        try_out(context, draft)
    except PickerError as error:
        raise DoubtError(f"{error} Nothing was saved.") from None


def check_key(context: Context, draft: Draft) -> None:
    """Blocks, and raises DoubtError if the provider rejects it. Any other failure says nothing about the key."""
    provider, before = as_provider(context, draft), context.snapshot().providers.get(draft.name)
    is_new = before is None or (before.key, before.root) != (provider.key, provider.root)
    if draft.pasted_key or (provider.key and is_new):
        try:
            _probe(context, draft)
        except PickerError as error:
            if isinstance(error, ProviderError) and error.kind == "key rejected":
                raise DoubtError(f"{sentence(str(error))}. Nothing was saved.") from None


def _probe(context: Context, draft: Draft) -> "Findings":
    from picker.providers.probe import probe

    provider = as_provider(context, draft)
    policy = context.snapshot().policy
    if policy.access and draft.name not in (*policy.access.access, *policy.borrowed):
        raise PickerError(f"The policy does not allow a provider named {draft.name}.")
    if policy.access and (cause := borrowing(provider)):
        raise PickerError(f"The policy does not allow this provider: {cause}.")
    key: str | None
    if draft.pasted_key:
        provider = unlocked(provider._replace(key=None), context.env)[0]
        key = keys.usable_key(draft.pasted_key, "the key")
    elif provider.missing_key:
        raise PickerError(f"It needs a key: {provider.missing_key}.")
    else:
        provider, key = unlocked(provider, context.env)
    return probe(provider, key)


def save(context: Context, draft: Draft) -> None:
    """The key goes first: if the keyring refuses it, the settings stay as they were."""
    provider = as_provider(context, draft)
    if draft.pasted_key:
        keep = keys.hold_key if keys.keyring_problem() else keys.store_key
        keep(context.paths, draft.name, origin_of(provider.chosen_root), draft.pasted_key)
    context.edit_settings(draft.change)


def remove(context: Context, name: str) -> None:
    settings = context.snapshot().settings

    def change(document: Document) -> None:
        overrides = {
            ("route_overrides", model): None
            for model, route in settings.route_overrides.items()
            if route == name
        }
        setting({("providers", name): None, **overrides})(document)
        if name in (settings.route_priority or ()):
            membership(("route_priority",), name, False)(document)

    context.edit_settings(change)
    if name in keys.stored_keys(context.paths):
        keys.remove_key(context.paths, name)


def enabling(name: str, is_enabled: bool) -> Change:
    return setting({("providers", name, "enabled"): is_enabled})


def as_provider(context: Context, draft: Draft) -> Provider:
    path = context.paths.settings
    text = decode(path, read_bytes(path) or b"")
    context.resolved(text, {})  # a file that is broken already is reported as that
    document = tomlkit.parse(text)
    draft.change(document)
    try:
        return context.resolved(tomlkit.dumps(document), context.snapshot().policy.base_urls)[1][draft.name]
    except FileError as error:
        raise PickerError(error.cause) from None
