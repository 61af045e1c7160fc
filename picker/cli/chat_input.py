"""What the person says to a chat in a terminal, or what is piped to it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from picker.gate.request import LONGEST_PROMPT


@contextmanager
def chat_input(recallable: Iterable[str]) -> Iterator[Iterator[str]]:
    """Its messages, until Ctrl-D. Up recalls these texts and later ones. All that is piped is one message."""
    if not sys.stdin.isatty():
        yield _piped()
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import InMemoryHistory
    from prompt_toolkit.key_binding import KeyBindings
    from prompt_toolkit.output import create_output

    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    output = create_output(sys.stderr if sys.stderr.isatty() else None, always_prefer_tty=True)
    editor = PromptSession[str](
        "\n› ", history=InMemoryHistory(list(recallable)), key_bindings=keys, output=output
    )

    def mark_pastes() -> None:
        """Also while an answer is printed, when the editor is not there to ask for it."""
        output.enable_bracketed_paste()
        output.flush()

    def messages() -> Iterator[str]:
        while True:
            try:
                text = editor.prompt()
            except EOFError:
                return
            except KeyboardInterrupt:
                if not editor.default_buffer.text:
                    raise
                editor.default_buffer.append_to_history()
                continue
            mark_pastes()
            yield text

    with _keys_passed_on():
        mark_pastes()
        try:
            yield messages()
        finally:
            output.disable_bracketed_paste()
            output.flush()


def _piped() -> Iterator[str]:
    """Read only when it is asked for, and no further than the gate needs to refuse it as too long."""
    yield sys.stdin.buffer.read(4 * LONGEST_PROMPT + 4).decode("utf-8-sig", errors="surrogateescape")


@contextmanager
def _keys_passed_on() -> Iterator[None]:
    """A terminal that gathers lines itself drops whatever is typed ahead beyond 4,095 characters."""
    if sys.platform == "win32":
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal has been closed
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
