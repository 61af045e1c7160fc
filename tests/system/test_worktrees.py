import subprocess

import pytest

from picker.config.paths import Paths
from picker.errors import PickerError
from picker.system.worktrees import check_repository, create_worktree, main_checkout, remove_if_unused

GIT = "git -c user.name=Test -c user.email=test@example.invalid"


def sh(folder, script):
    return subprocess.run(
        ["sh", "-ec", script], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture
def paths(home):
    return Paths.from_environment(home.env)


@pytest.fixture
def source(home):
    (home.folder / "src").mkdir()
    sh(home.folder, f"git init; echo a > src/a; echo '*.log' > .gitignore; git add .; {GIT} commit -m Start")
    return home.folder / "src"


def test_a_worktree_mirrors_the_subfolder_and_leaves_nothing_when_unused(home, paths, source):
    inside = create_worktree(paths.data, source, home.env)

    assert inside.is_relative_to(paths.data / "worktrees")
    assert (inside / "a").read_text() == "a\n"
    assert (main_checkout(inside), main_checkout(source)) == (source, None)
    assert remove_if_unused(paths.data, inside, home.env)
    assert not inside.parent.exists()
    assert "picker/" not in sh(source, "git branch")


@pytest.mark.parametrize(
    "work",
    [
        "echo b > a",
        "echo b > new",
        "echo b > ignored.log",
        "git update-index --assume-unchanged a; echo b > a",
        f"echo b > a; {GIT} commit -am Work",
        f"echo b > a; {GIT} commit -am Work; git reset --hard HEAD~",
        f"git checkout --detach; echo b > a; {GIT} commit -am Work; git checkout -",
    ],
)
def test_a_worktree_that_holds_work_is_kept(home, paths, source, work):
    inside = create_worktree(paths.data, source, home.env)
    sh(inside, work)

    assert not remove_if_unused(paths.data, inside, home.env)
    assert inside.exists()


def test_a_worktree_of_the_users_own_is_mapped_but_never_removed(home, paths, source):
    sh(source, f"git worktree add {home.root}/mine")

    assert main_checkout(home.root / "mine/src") == source
    assert not remove_if_unused(paths.data, home.root / "mine", home.env)


def test_a_folder_cannot_pose_as_a_worktree(home, paths, source):
    (home.user / ".git").write_text(
        (create_worktree(paths.data, source, home.env).parent / ".git").read_text()
    )

    assert main_checkout(home.user) is None


def test_a_folder_without_a_repository_or_a_commit_is_refused(home):
    with pytest.raises(PickerError, match="needs a git repository"):
        check_repository(home.folder, home.env)
    sh(home.folder, "git init")
    with pytest.raises(PickerError, match="needs a commit"):
        check_repository(home.folder, home.env)


def test_a_failed_checkout_leaves_no_worktree_or_branch(home, paths, source):
    hook = home.folder / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho no room >&2; exit 1")
    hook.chmod(0o755)

    with pytest.raises(PickerError, match="no room"):
        create_worktree(paths.data, source, home.env)

    assert list((paths.data / "worktrees").iterdir()) == []
    assert "picker/" not in sh(source, "git branch")


def test_a_branch_named_picker_is_no_obstacle(home, paths, source):
    sh(source, "git branch picker")
    before = sh(source, "git branch")

    assert remove_if_unused(paths.data, create_worktree(paths.data, source, home.env), home.env)
    assert sh(source, "git branch") == before
