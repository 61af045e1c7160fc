"""Gemini CLI's login reaches a session's home where no symbolic link can be made, as on most of Windows."""

from pathlib import Path

import pytest

from picker.agents.gemini.home import share_users_files


@pytest.mark.parametrize("refused", [["symlink_to"], ["symlink_to", "hardlink_to"]])
def test_the_login_is_shared_and_follows_a_new_one(tmp_path, monkeypatch, refused):
    def refuse(*arguments):
        raise OSError("a required privilege is not held")

    for name in refused:
        monkeypatch.setattr(Path, name, refuse)
    users, own = tmp_path / "user/.gemini", tmp_path / "session/.gemini"
    for folder, names in ((users, ["oauth_creds.json"]), (own, [])):
        folder.mkdir(parents=True)
        for name in (*names, "settings.json", "GEMINI.md"):
            (folder / name).write_text(folder.parent.name)

    for login in ("first", "second"):
        (users / "oauth_creds.json").unlink()
        (users / "oauth_creds.json").write_text(login)
        share_users_files(users, own.parent, ["GEMINI.md"])

        shared = {path.name: path.read_text() for path in own.iterdir()}
        assert shared == {"oauth_creds.json": login, "settings.json": "session", "GEMINI.md": "session"}


def test_what_a_running_or_killed_gemini_has_left_is_not_shared(tmp_path):
    users, own = tmp_path / "user/.gemini", tmp_path / "session/.gemini"
    for folder in (own, users / "projects.json.lock", users / "trustedFolders.json.lock"):
        folder.mkdir(parents=True)
    for name in ("projects.json.28e6.tmp", "oauth_creds.json"):
        (users / name).write_text("{}")

    share_users_files(users, own.parent, [])

    assert [path.name for path in own.iterdir()] == ["oauth_creds.json"]
