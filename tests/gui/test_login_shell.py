from picker.gui import threads
from tests.support.systems import posix_only
from tests.support.window import settle


@posix_only("Windows has no login shell")
def test_the_window_says_when_the_shell_cannot_be_read(home, lab, open_window):
    home.env["SHELL"] = "/no/such/shell"
    window = open_window().window

    threads.spawn(window.live.start(read_login_shell=True))
    settle()

    assert "Your shell, /no/such/shell, could not be run" in window.error.text()
