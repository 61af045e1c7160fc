"""`picker keys`, `doctor`, `completion` and `install-desktop`."""

import sys

import click

from picker.cli import common
from picker.cli.providers import read_secret
from picker.config.keys import keyring_problem, remove_key
from picker.errors import PickerError
from picker.providers.presets import GENERATED
from picker.state.context import Context
from picker.state.doctor import examine, report
from picker.state.provider_setup import Draft, check_key
from picker.system.desktop import install
from picker.text import strip_controls


@click.group(invoke_without_command=True)
@click.pass_context
def keys(click_context: click.Context) -> None:
    """Keep providers' keys in the OS keyring. Alone, it lists where each key comes from."""
    if click_context.invoked_subcommand is None:
        providers = Context().snapshot().providers.values()
        common.print_table([("PROVIDER", "KEY"), *((p.id, str(p.key)) for p in providers if p.key)])


@keys.command("set")
@click.argument("provider")
@click.option("--unchecked", is_flag=True, help="Store it without asking the provider.")
def set_key(provider: str, unchecked: bool) -> None:
    """Store a key, typed at a prompt or read from standard input."""

    context = Context()
    if provider in GENERATED and provider not in context.snapshot().providers:
        raise PickerError(f"{provider} is not set up; run `picker providers add {provider}`")
    label = context.provider_named(provider).label
    if problem := keyring_problem():
        raise PickerError(problem)
    key = read_secret(label)
    if not unchecked:
        check_key(context, Draft(provider, {}, key))
    context.store_key(provider, key)
    source = context.provider_named(provider).key
    outranked = (
        f", but the key from {source} is the one in use" if source and source.kind != "keyring" else ""
    )
    click.echo(strip_controls(f"Stored in the OS keyring{outranked}."))


@keys.command("remove")
@click.argument("provider")
def remove_stored_key(provider: str) -> None:
    """Remove a stored key."""

    remove_key(Context().paths, provider)


@click.command()
@common.json_option
def doctor(as_json: bool) -> None:
    """Check each provider, agent and terminal. The report is safe to paste."""

    checks = examine(Context())
    if as_json:
        common.print_json([check._asdict() for check in checks])
    else:
        click.echo(strip_controls(report(checks)))
    sys.exit(any(check.verdict == "problem" for check in checks))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(click_context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    In its start-up file: eval "$(picker completion bash)"."""
    from click.shell_completion import shell_complete

    shell_complete(click_context.find_root().command, {}, "picker", "_PICKER_COMPLETE", f"{shell}_source")


@click.command("install-desktop")
def install_desktop() -> None:
    """Add Picker to the desktop's list of applications."""

    click.echo(strip_controls(f"Installed {install()}"))
