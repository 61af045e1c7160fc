import pytest

from picker.config.paths import Paths
from picker.errors import PickerError
from picker.system.git import remove_folder
from picker.system.losses import Losses
from picker.system.worktrees import (
    check_repository,
    create_worktree,
    find_worktree,
    losses_of,
    main_checkout,
    remove_if_unused,
    remove_worktree,
    restore_worktree,
)
from tests.support.repositories import add_hook, add_submodule, make_project, play


@pytest.fixture
def paths(home):
    return Paths.from_environment(home.env)


@pytest.fixture
def source(home):
    return make_project(home.folder) / "src"


def test_a_worktree_mirrors_the_subfolder_and_leaves_nothing_when_unused(home, paths, source):
    inside = create_worktree(paths.data, source, home.env)

    assert inside.is_relative_to(paths.data / "worktrees")
    assert (inside / "a").read_text() == "a\n"
    assert (main_checkout(inside), main_checkout(source)) == (source, None)
    assert remove_if_unused(paths.data, inside, home.env)
    assert not inside.parent.exists()
    assert "picker/" not in play(source, "git branch")


@pytest.mark.parametrize(
    "work",
    [
        "echo b > a",
        "echo b > new",
        "echo b > ignored.log",
        "git update-index --assume-unchanged a; echo b > a",
        "echo b > a; git commit -am Work",
        "echo b > a; git commit -am Work; git reset --hard HEAD~",
        "git checkout --detach; echo b > a; git commit -am Work; git checkout -",
        "git update-index --skip-worktree a; echo b > a",
        "git checkout -b theirs; echo b > a; git commit -am Work",
        "echo b > a; git commit -am Work; git checkout --detach HEAD~; git reflog expire --expire=all --all",
        "rm ../.git",
    ],
)
def test_a_worktree_that_holds_work_is_kept(home, paths, source, work):
    inside = create_worktree(paths.data, source, home.env)
    play(inside, work)

    assert not remove_if_unused(paths.data, inside, home.env)
    assert inside.exists()


def test_a_worktree_of_the_users_own_is_mapped_but_never_removed(home, paths, source):
    play(source, f"git worktree add '{home.root}/mine'")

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
    play(home.folder, "git init")
    with pytest.raises(PickerError, match="needs a commit"):
        check_repository(home.folder, home.env)


def test_a_failed_checkout_leaves_no_worktree_or_branch(home, paths, source):
    add_hook(home.folder, "post-checkout", "raise SystemExit('no room')")

    with pytest.raises(PickerError, match="no room"):
        create_worktree(paths.data, source, home.env)

    assert list((paths.data / "worktrees").iterdir()) == []
    assert "picker/" not in play(source, "git branch")


def test_a_branch_named_picker_is_no_obstacle(home, paths, source):
    play(source, "git branch picker")
    before = play(source, "git branch")

    assert remove_if_unused(paths.data, create_worktree(paths.data, source, home.env), home.env)
    assert play(source, "git branch") == before


@pytest.mark.parametrize(
    ("prompt", "branch"),
    [
        ("Fix the login test, and don't touch src/auth.py at all", "fix-the-login-test-and-dont-touch"),
        ("--force ..@{ use sk-made-up-0123456789abcdef .lock", "force-use-lock"),
        ("Prüfe 登录", "prüfe-登录"),
    ],
)
def test_the_branch_is_named_from_the_prompt(home, paths, source, prompt, branch):
    made = [create_worktree(paths.data, source, home.env, prompt) for _ in range(2)]

    assert [play(each, "git branch --show-current") for each in made] == [
        f"picker/{branch}",
        f"picker/{branch}-2",
    ]


def test_work_that_has_been_merged_by_hand_keeps_no_worktree(home, paths, source):
    inside = create_worktree(paths.data, source, home.env, "Work")
    play(inside, "echo b > a; git commit -am Work")
    play(source, "git merge picker/work")

    assert remove_if_unused(paths.data, inside, home.env)
    assert find_worktree(paths.data, inside, home.env).outcome == "merged"


def test_a_base_that_has_been_rewritten_is_not_the_worktrees_work(home, paths, source):
    inside = create_worktree(paths.data, source, home.env)
    play(source, "git commit --amend -m Reworded")

    assert remove_if_unused(paths.data, inside, home.env)
    assert find_worktree(paths.data, inside, home.env).outcome == "unused"


def test_a_removed_worktree_comes_back_at_its_path_and_takes_no_others_branch(home, paths, source):
    inside = create_worktree(paths.data, source, home.env, "Work")
    remove_if_unused(paths.data, inside, home.env)
    assert main_checkout(inside) == source
    play(create_worktree(paths.data, source, home.env, "Work"), "echo other > a; git commit -am Other")
    play(source, "echo newer > a; git commit -am Newer")

    restore_worktree(find_worktree(paths.data, inside, home.env), inside, home.env)

    assert (inside / "a").read_text() == "newer\n"
    assert find_worktree(paths.data, inside, home.env)[2:] == (
        "picker/work-2",
        play(source, "git rev-parse HEAD"),
        "main",
        "",
    )


def test_one_that_was_deleted_by_hand_comes_back_with_its_commits(home, paths, source):
    inside = create_worktree(paths.data, source, home.env)
    play(inside, "echo theirs > a; git commit -am Work")
    remove_folder(inside.parent)

    restore_worktree(find_worktree(paths.data, inside, home.env), inside, home.env)

    assert (inside / "a").read_text() == "theirs\n"
    assert not remove_if_unused(paths.data, inside, home.env)


def test_losses_name_each_kind_and_nothing_that_is_safe_elsewhere(home, paths, source):
    top = create_worktree(paths.data, home.folder, home.env)
    play(
        top,
        "echo 1 > b; git commit -am Tagged; git tag safe; echo 2 > b; git commit -am Dropped; git reset --hard HEAD~",
    )
    play(top, "echo 3 > b; git commit -am Latest; echo x > src/a; echo x > 'new/a b'; echo x > run.log")

    files, ignored, commits, unknown = losses_of(find_worktree(paths.data, top, home.env), home.env)

    assert (files, ignored, unknown) == (["new/a b", "src/a"], ["run.log"], "")
    assert sorted(commit.split()[1] for commit in commits) == ["Dropped", "Latest"]


def test_losses_that_have_grown_are_not_the_ones_that_were_named():
    named = Losses(["a", "b"], ["c"], ["d"])

    assert Losses(["a"], [], ["d"]).is_within(named)
    assert Losses([], [], [], "broken").is_within(Losses([], [], [], "broken"))
    for grown in (
        Losses(["c"], [], []),
        Losses([], ["a"], []),
        Losses([], [], ["e"]),
        Losses([], [], [], "broken"),
    ):
        assert not grown.is_within(named)


def test_submodules_come_along_without_their_remote_and_go_again(home, paths, source):
    add_submodule(home.folder)
    remove_folder(home.root / "lib")
    settings = (home.folder / ".git/config").read_bytes()

    top = create_worktree(paths.data, home.folder, home.env)

    assert (top / "lib/l").read_text() == "l\n"
    assert play(top / "lib", "git remote get-url origin") == (home.root / "lib").as_posix()
    assert (home.folder / ".git/config").read_bytes() == settings
    assert remove_if_unused(paths.data, top, home.env)
    assert (home.folder / "lib/l").exists()


@pytest.mark.parametrize(
    ("work", "kind", "name"),
    [
        ("echo x > l", 0, "lib/l"),
        ("rm .git", 0, "lib/"),
        ("echo *.o > .git/info/exclude; echo x > l.o", 1, "lib/l.o"),
        (
            "git checkout -b side; echo x > l; git commit -am Side; git checkout --detach HEAD~",
            2,
            "Side (in lib)",
        ),
        ("echo x > l; git commit -am Gone; git reset --hard HEAD~", 2, "Gone (in lib)"),
    ],
)
def test_work_in_a_submodule_is_named_and_kept(home, paths, source, work, kind, name):
    add_submodule(home.folder)
    top = create_worktree(paths.data, home.folder, home.env)
    play(top / "lib", work)

    [lost] = losses_of(find_worktree(paths.data, top, home.env), home.env)[kind]
    assert lost.endswith(name)
    assert not remove_if_unused(paths.data, top, home.env)


def test_work_beside_a_submodule_is_named_too_and_a_cache_in_any_folder_is_not(home, paths, source):
    add_submodule(home.folder)
    top = create_worktree(paths.data, home.folder, home.env)
    play(top, "echo x.o >> .gitignore; echo __pycache__ >> .gitignore; git add .; git commit -m Mine")
    play(top, "echo x > new; echo x > x.o; echo x > src/__pycache__/a.pyc")

    files, ignored, [commit], _ = losses_of(find_worktree(paths.data, top, home.env), home.env)
    assert (files, ignored, commit.partition(" ")[2]) == (["new"], ["x.o"], "Mine")


def test_a_commit_that_only_the_branchs_log_holds_is_named(home, paths, source):
    top = create_worktree(paths.data, home.folder, home.env, "Work")
    play(top, "git commit --allow-empty -m Left; git reset --hard HEAD~; git checkout --detach")
    play(top, "git reflog expire --expire=all HEAD")

    [commit] = losses_of(find_worktree(paths.data, top, home.env), home.env).commits
    assert commit.endswith("Left")


def test_a_repository_that_was_committed_as_a_pointer_is_work_even_once_that_is_merged(home, paths, source):
    top = create_worktree(paths.data, home.folder, home.env, "Work")
    play(top, "git init app; git -C app commit --allow-empty -m App; git add app; git commit -m Pointer")
    play(source, "git merge picker/work")

    assert not remove_if_unused(paths.data, top, home.env)


def test_a_worktree_whose_repository_has_gone_is_kept_until_it_is_discarded(home, paths, source):
    inside = create_worktree(paths.data, source, home.env)
    play(home.folder, "rm .git")
    worktree = find_worktree(paths.data, inside, home.env)

    assert losses_of(worktree, home.env).unknown
    assert not remove_if_unused(paths.data, inside, home.env)
    remove_worktree(worktree, home.env, "discarded")
    assert not worktree.folder.exists()


def test_a_worktree_with_no_record_is_known_by_its_name(home, paths, source):
    top = paths.data.resolve() / "worktrees/work-0123abcd"
    play(source, f"git worktree add -b picker/0123abcd '{top}'")
    start = play(source, "git rev-parse HEAD")
    play(top, "echo x > b; git commit -am Work")

    assert find_worktree(paths.data, top, home.env) == (top, home.folder, "picker/0123abcd", start, "", "")
    assert not remove_if_unused(paths.data, top, home.env)
    play(source, "git merge picker/0123abcd")
    assert remove_if_unused(paths.data, top, home.env)
    assert (main_checkout(top), play(source, "git branch")) == (home.folder, "* main")
