"""Files that several processes share."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from picker.errors import SavedMeanwhileError
from picker.system import files
from picker.system.files import locked, write_atomically
from tests.support.systems import windows_only


@pytest.fixture
def saved(home):
    (path := home.folder / "saved").write_bytes(b"the earlier, longer text")
    return path


def test_a_save_that_meets_a_reader_leaves_it_a_whole_file(saved, monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 60)
    tries = threading.Semaphore(0)
    with ThreadPoolExecutor() as pool, saved.open("rb") as reader:
        saving = pool.submit(write_atomically, saved, b"new", tries.release)
        saving.add_done_callback(lambda _: tries.release())
        assert tries.acquire(timeout=20) and tries.acquire(timeout=20)
        assert reader.read() == b"the earlier, longer text"

    saving.result()
    assert saved.read_bytes() == b"new"


def test_a_reader_that_stays_does_not_stop_a_save(saved, monkeypatch):
    monkeypatch.setattr(files, "BUSY_SECONDS", 0.05)
    with saved.open("rb"):
        write_atomically(saved, b"new")

    assert saved.read_bytes() == b"new" and list(saved.parent.iterdir()) == [saved]


@windows_only("elsewhere a save never waits")
def test_a_save_that_has_waited_checks_again(saved):
    checks = []

    def passes_once():
        if checks:
            raise SavedMeanwhileError
        checks.append("passed")

    with saved.open("rb"), pytest.raises(SavedMeanwhileError):
        write_atomically(saved, b"new", passes_once)
    assert saved.read_bytes() == b"the earlier, longer text"


@windows_only("elsewhere a file can always be opened")
def test_settings_that_are_being_replaced_are_read_once_they_are_free(home):
    import _winapi

    home.write('hidden_models = ["lab:old"]')
    shared_with_nobody = (_winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    context = home.context()
    threading.Timer(
        0.3, _winapi.CloseHandle, [_winapi.CreateFile(str(home.settings), *shared_with_nobody)]
    ).start()

    assert list(context.snapshot().settings.hidden_models) == ["lab:old"]


def test_a_lock_is_refused_or_awaited_while_it_is_held(home):
    path = home.folder / "lock"

    def take(**options):
        with locked(path, **options):
            return "taken"

    with ThreadPoolExecutor() as pool, locked(path):
        with pytest.raises(BlockingIOError):
            take(wait=False)
        waiting = pool.submit(take)
        time.sleep(0.2)
        assert not waiting.done()
    assert waiting.result() == "taken"


@windows_only("elsewhere the system does the waiting")
def test_a_lock_is_awaited_however_long_it_is_held(home):
    def take():
        with locked(home.folder / "lock"):
            return "taken"

    with ThreadPoolExecutor() as pool, locked(home.folder / "lock"):
        waiting = pool.submit(take)
        time.sleep(11)  # Windows' own wait ends after ten seconds
    assert waiting.result() == "taken"
