"""Making the route in use the usual one."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from picker.gui.data.choice import Choice
from picker.gui.dialogs.confirm import confirm
from picker.gui.home.row_painter import model_name


async def keep_route(
    parent: QWidget, choice: Choice, say: Callable[[str], object] = lambda text: None
) -> None:
    """It asks first if other models would get another payer with it."""
    option = next(filter(choice.is_on, await choice.routes()), None)
    if option is None or not option.always or option.is_default:
        return
    model, provider = model_name(option.entry), choice.live.snapshot.label(option.entry.route.provider)

    async def keep() -> None:
        await choice.keep_route(option)
        say(f"{model} now runs on {option.label}")

    if option.moves_provider:
        payer = "login" if option.entry.login else "key"
        text = f"Who pays is set for a whole provider, so this holds for more than {model}."
        confirm(parent, f"Use your {payer} for all {provider} models?", text, f"Use the {payer}", keep)
    else:
        await keep()
