"""`picker providers`."""

import sys
from collections.abc import Mapping
from typing import Any

import click

from picker.cli import common
from picker.config.keys import keyring_problem
from picker.errors import DoubtError, PickerError
from picker.providers.addresses import blank_label
from picker.providers.presets import COMPATIBLE, ProviderType, all_presets
from picker.providers.registry import nearest_preset
from picker.state.context import Context
from picker.state.health import provider_health
from picker.state.suggestions import suggestions, variable_set_for
from picker.text import strip_controls


@click.group(invoke_without_command=True)
@click.option("--all", "with_presets", is_flag=True, help="Also every preset that is not set up.")
@common.json_option
@click.pass_context
def providers(click_context: click.Context, with_presets: bool, as_json: bool) -> None:
    """List the providers that are set up, or add one."""
    if click_context.invoked_subcommand is not None:
        return
    context = Context()
    with common.reporting_errors(as_json):
        snapshot = context.refresh()
    suggested = {preset.id: f"{variable} is set" for preset, variable in suggestions(snapshot, context.env)}
    rows: list[dict[str, Any]] = []
    states = dict(suggested)
    for health in provider_health(snapshot):
        provider = health.provider
        states[provider.id] = health.told
        is_enabled = provider.id in snapshot.listings
        rows.append(_row(provider.id, provider.label, is_enabled, provider.address, provider.bases))
    set_up = {row["id"] for row in rows} | {COMPATIBLE}
    others = [preset for name, preset in sorted(all_presets().items()) if name not in set_up]
    rows += [_row(p.id, p.label, False, p.usual_base, p.bases) for p in others if with_presets]
    if as_json:
        common.print_json(rows)
        return
    lines = [(row["id"], row["label"], row["address"] or "", states.get(row["id"], "")) for row in rows]
    if lines:
        common.print_table([("ID", "NAME", "ADDRESS", "STATE"), *lines])
    else:
        click.echo("No provider is set up. `picker providers --all` lists the presets.", err=True)
    for name, why in () if with_presets else suggested.items():
        click.echo(f"{why}: `picker providers add {name}` would use it.", err=True)


def _row(
    name: str, label: str, is_enabled: bool, address: str | None, bases: Mapping[str, str]
) -> dict[str, Any]:
    return {"id": name, "label": label, "enabled": is_enabled, "address": address, "wires": list(bases)}


def _complete_preset(click_context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in all_presets() if name.startswith(typed)]


@providers.command()
@click.argument("name", metavar="ID", shell_complete=_complete_preset)
@click.option("--address", metavar="URL", help="Where it is, if not at the preset's address.")
@click.option("--key-env", metavar="VARIABLE", help="Take the key from this variable.")
@click.option("--paste", is_flag=True, help="Ask for a key, though the preset's variable is set.")
@click.option("--unchecked", is_flag=True, help="Save it without asking the provider.")
def add(name: str, address: str | None, key_env: str | None, paste: bool, unchecked: bool) -> None:
    """Test a preset and save it, as in `picker providers add zai`.

    The key comes from the preset's variable if that is set. Otherwise it is typed at a prompt or read from standard
    input, and kept in the OS keyring. A blank in the address is filled from its variable, or asked for.
    """
    from picker.state import provider_setup

    context, preset = Context(), all_presets().get(name)
    if preset is None:
        raise PickerError(f'there is no preset "{name}"; {nearest_preset(name)}')
    if name in context.settings().providers:
        raise PickerError(f"{name} is in the settings already; `picker keys set {name}` replaces its key")
    address = address or _ask_for_address(preset, context.env)
    variable = key_env or (None if paste else variable_set_for(preset, context.env))
    key = _ask_for_key(preset) if not variable and (preset.needs_key or paste) else None
    draft = provider_setup.preset_draft(preset, address, variable, key)
    provider = provider_setup.as_provider(context, draft)
    if provider.missing_key and not (key or unchecked):
        raise PickerError(f"{preset.label} needs a key: {provider.missing_key}")
    outcome = "It was not tested."
    try:
        outcome = outcome if unchecked else provider_setup.summary(provider_setup.try_out(context, draft))
    except DoubtError as error:
        raise PickerError(f"{error} Nothing was saved; --unchecked saves it all the same.") from None
    except PickerError as error:
        outcome = f"It could not be tested. {error}"
    provider_setup.save(context, draft)
    paid_by = context.provider_named(name).paid_by
    click.echo(strip_controls(f"Added {preset.label} at {provider.address}, with {paid_by}. {outcome}"))
    if variable in preset.account_variables:
        click.echo(f"Agents no longer get {variable}, unless pass_env names it.")
    if not unchecked:
        context.refresh_facts()


def _ask_for_address(preset: ProviderType, env: Mapping[str, str]) -> str | None:
    from picker.state.provider_setup import address_with

    def ask(question: str, otherwise: str) -> str:
        if not sys.stdin.isatty():
            raise PickerError(f"{preset.label} needs its {question}: {otherwise}")
        return str(click.prompt(f"Your {question}", err=True))

    if preset.address:
        return None
    if not preset.blanks:
        return ask("address", "give --address")
    answers = {
        blank: env.get(blank, "").strip() or ask(blank_label(blank), f"set {blank}, or give --address")
        for blank in preset.blanks
    }
    return address_with(preset, answers)


def _ask_for_key(preset: ProviderType) -> str:
    if keyring_problem():
        ways = [*(f"set {name}" for name in preset.variables[:1]), "name a variable with --key-env"]
        raise PickerError(
            f"{preset.label} needs a key, and there is no OS keyring to keep one in; {', or '.join(ways)}"
        )
    return read_secret(preset.label)


def read_secret(label: str) -> str:
    from picker.state.provider_setup import pasted_key

    is_typed = sys.stdin.isatty()
    return pasted_key(
        click.prompt(f"Key for {label}", hide_input=True, err=True) if is_typed else sys.stdin.read()
    )
