import pytest

from picker.errors import GitError, PickerError
from picker.system.git import Git
from picker.system.merges import merge, preview_merge
from picker.system.worktrees import create_worktree, find_worktree, losses_of
from tests.support.repositories import add_hook, add_submodule, contents, make_project, play

INNER_REPOSITORY = "git init app; echo 1 > app/a; git -C app add .; git -C app commit -m App"


@pytest.fixture
def mine(home):
    return make_project(home.folder)


@pytest.fixture
def branch_off(home, mine):
    return lambda: find_worktree(home.picker, create_worktree(home.picker, mine, home.env, "Work"), home.env)


@pytest.fixture
def worktree(branch_off):
    return branch_off()


def subjects(folder):
    return play(folder, "git log --topo-order --format=%s").split("\n")


def assert_stops(home, worktree, why, into=None):
    before = contents(home.root)
    with pytest.raises(PickerError, match=why):
        merge(worktree, home.env, "Subject", into)
    assert contents(home.root) == before


def test_commits_and_uncommitted_work_arrive_and_my_other_work_stays(home, mine, worktree):
    play(
        worktree.folder, "echo 1 > one; git add .; git commit -m One; echo 2 > two; rm src/a; echo x > x.log"
    )
    play(mine, "echo staged >> b; git add b; echo unstaged >> b; echo new > notes")
    before = contents(home.root)

    assert preview_merge(worktree, home.env)[:2] == ("main", ["one", "src/a", "two"])
    assert contents(home.root) == before
    merge(worktree, home.env, "The rest")

    assert subjects(mine) == ["The rest", "One", "Start"]
    assert (mine / "two").exists() and not (mine / "src/a").exists() and not (mine / "x.log").exists()
    assert play(mine, "git status --short") == "MM b\n?? notes"
    assert losses_of(worktree, home.env) == ([], ["x.log"], [], "")
    assert_stops(home, worktree, "nothing to merge: main has all")


def test_committed_work_needs_no_commit_of_pickers(home, mine, worktree):
    play(worktree.folder, "echo 1 > b; git commit -am One")
    merge(worktree, home.env, "Subject")

    assert subjects(mine) == ["One", "Start"]


def test_a_base_that_has_moved_on_gets_a_merge_commit(home, mine, worktree):
    play(worktree.folder, "echo theirs > b")
    play(mine, "echo mine > src/a; git commit -am Mine")

    assert merge(worktree, home.env, "Theirs").files == ["b"]

    assert subjects(mine) == ["Merge branch 'picker/work'", "Theirs", "Mine", "Start"]
    assert [(mine / name).read_text() for name in ("b", "src/a")] == ["theirs\n", "mine\n"]
    assert_stops(home, worktree, "nothing to merge")


def test_a_commit_that_i_have_dropped_does_not_come_back(home, mine, branch_off):
    play(mine, "echo secret > secret; git add .; git commit -m Oops")
    worktree = branch_off()
    play(mine, "git reset --hard HEAD~; echo mine > src/a; git commit -am Mine")
    play(worktree.folder, "echo theirs > b")

    assert merge(worktree, home.env, "Theirs").files == ["b"]

    assert subjects(mine) == ["Theirs", "Mine", "Start"]
    assert not (mine / "secret").exists()


def test_an_agent_that_has_rebased_on_a_rewritten_base_keeps_its_commits(home, mine, worktree):
    play(mine, "git commit --amend -m Reworded")
    play(worktree.folder, "git reset --hard main; echo theirs > b; git commit -am Theirs")
    merge(worktree, home.env, "Subject")

    assert subjects(mine) == ["Theirs", "Reworded"]


@pytest.mark.parametrize(
    ("theirs", "own", "why"),
    [
        ("echo 1 > b", "echo 2 > b; git commit -am Mine", "conflicts with main in b;"),
        ("rm b", "echo 2 > b; git commit -am Mine", "conflicts with main in b;"),
        ("echo 1 > b", "echo 2 > b; git commit -a --amend -m Mine", "conflicts with main in b;"),
        ("echo 1 > b", "echo 2 > b", "your uncommitted work in b;"),
        ("echo 1 > b", "echo 2 > b; git add b", "your uncommitted work in b;"),
        ("echo 1 > b", "rm b", "your uncommitted work in b;"),
        ("rm b", "echo 2 > b; git config merge.autoStash true", "your uncommitted work in b;"),
        ("echo 1 > new", "echo 2 > new", "your uncommitted work in new;"),
        ("echo 1 > x.log; git add -f .", "echo 2 > x.log", "your uncommitted work in x.log;"),
        ("echo 1 > x.log/in; git add -f .", "echo 2 > x.log", "your uncommitted work in x.log;"),
        ("rm src; echo 1 > src", "echo 2 > src/x.log", "your uncommitted work in src/x.log;"),
        ("echo 1 > b", "git checkout --detach", "on no branch"),
        ("echo 1 > b", "git checkout -b other", "is on other, not main"),
        ("echo 1 > b", "rm .git", "no longer there"),
        ("rm .git", "", "no longer there"),
        ("git init app; echo 1 > app/a", "", "app is a repository of its own"),
        (f"{INNER_REPOSITORY}; git add app", "", "app is a repository of its own"),
        ("", "", "nothing to merge"),
        (
            "echo 1 > new",
            "git checkout -b o; echo 1 > b; git commit -am 1; git checkout main; git merge --no-ff --no-commit o",
            "work is in the middle of a merge",
        ),
        ("echo 1 > b; git stash; echo 2 > b; git commit -am 2; git stash pop", "", "worktree has conflicts"),
    ],
)
def test_a_merge_that_cannot_be_made_changes_nothing(home, mine, worktree, theirs, own, why):
    play(worktree.folder, theirs)
    play(mine, own)

    assert_stops(home, worktree, why)


def test_many_obstacles_are_counted(home, mine, worktree):
    for folder in (worktree.folder, mine):
        play(folder, ";".join(f"echo x > {number}" for number in range(9)))

    assert_stops(home, worktree, "in 0, 1, 2, 3, 4, 5, 6, 7 and 1 more;")


def test_a_change_that_git_was_told_to_overlook_is_not_overwritten(home, mine, worktree):
    play(worktree.folder, "echo theirs > b")
    play(mine, "git update-index --assume-unchanged b; echo precious > b")

    with pytest.raises(PickerError, match="would be overwritten"):
        merge(worktree, home.env, "Subject")

    assert ((mine / "b").read_text(), subjects(mine)) == ("precious\n", ["Start"])
    assert losses_of(worktree, home.env).files == ["b"]


def test_a_file_and_a_folder_can_change_places(home, mine, worktree):
    play(worktree.folder, "rm b src; echo 1 > b/in; echo 2 > src")
    merge(worktree, home.env, "Subject")

    assert [(mine / name).read_text() for name in ("b/in", "src")] == ["1\n", "2\n"]


def test_another_branch_must_be_named(home, mine, worktree):
    play(worktree.folder, "git checkout --detach; echo theirs > b; git commit -am Detached")
    assert_stops(home, worktree, "is on main, not other", into="other")
    play(mine, "git checkout -b other")

    assert merge(worktree, home.env, "Subject", "other").into == "other"
    assert (subjects(mine), play(mine, "git log --format=%s main")) == (["Detached", "Start"], "Start")


def test_a_worktree_of_a_detached_checkout_goes_into_the_branch_that_is_there_now(home, mine, branch_off):
    play(mine, "git checkout --detach")
    worktree = branch_off()
    play(mine, "git checkout main")
    play(worktree.folder, "echo theirs > b")

    assert merge(worktree, home.env, "Subject").into == "main"


@pytest.mark.parametrize(
    ("settings", "author"),
    [("git config user.name Me; git config user.email me@example.invalid", "Me"), ("", "Picker")],
)
def test_the_commit_is_mine_if_git_knows_me(home, mine, worktree, settings, author):
    play(mine, f"git config user.useConfigOnly true; {settings}")
    play(worktree.folder, "echo theirs > b")
    merge(worktree, home.env, "Subject")

    assert play(mine, "git log -1 --format=%an/%cn") == f"{author}/{author}"


def test_a_commit_that_must_be_signed_and_cannot_be_is_not_made(home, mine, worktree):
    play(mine, "git config commit.gpgSign yes; git config gpg.program missing")
    play(worktree.folder, "echo theirs > b")

    assert preview_merge(worktree, home.env).files == ["b"]
    with pytest.raises(PickerError, match="sign"):
        merge(worktree, home.env, "Subject")
    assert subjects(mine) == ["Start"]


def test_no_setting_or_commit_hook_leaves_it_half_done(home, mine, worktree):
    play(mine, "git config branch.main.mergeOptions --squash; git config merge.ff false")
    add_hook(mine, "pre-commit", "raise SystemExit(1)")
    add_hook(mine, "post-merge", "open('merged.log', 'w')")
    play(worktree.folder, "echo theirs > b")
    merge(worktree, home.env, "Subject")

    assert subjects(mine) == ["Subject", "Start"]
    assert (mine / "merged.log").exists()


def test_a_submodules_commits_come_along_and_its_uncommitted_work_stops_the_merge(home, mine, branch_off):
    add_submodule(mine)
    worktree = branch_off()
    play(worktree.folder, "echo theirs > lib/l")
    assert_stops(home, worktree, "the submodule lib has uncommitted work")
    play(worktree.folder, "cd lib; git commit -am Theirs")
    play(mine, "echo mine > lib/notes")
    assert_stops(home, worktree, "your uncommitted work in lib;")
    play(mine, "rm lib/notes")

    merge(worktree, home.env, "Subject")

    assert ((mine / "lib/l").read_text(), play(mine, "git status --short")) == ("theirs\n", "")
    assert "picker/work-" in play(mine, "cd lib; git branch --contains")
    assert losses_of(worktree, home.env).is_nothing


def test_an_ignored_file_in_my_submodule_is_not_overwritten(home, mine, branch_off):
    add_submodule(mine)
    worktree = branch_off()
    play(worktree.folder, "cd lib; echo theirs > notes; git add .; git commit -m Theirs")
    play(mine, "echo notes > .git/modules/lib/info/exclude; echo mine > lib/notes")

    merge(worktree, home.env, "Subject")

    assert (mine / "lib/notes").read_text() == "mine\n"


def test_an_ignored_file_stops_a_merge_that_needs_a_folder_there_at_any_depth(home, mine, worktree):
    play(worktree.folder, "echo x > out.log/deep/er/a; git add --force .")
    play(mine, "echo mine > out.log")
    assert_stops(home, worktree, "your uncommitted work in out.log;")


def test_a_new_submodule_is_merged_and_its_only_copy_is_named(home, mine, worktree):
    declare = "git config -f .gitmodules submodule.app.path app"
    play(worktree.folder, f"{INNER_REPOSITORY}; {declare}; git add .")

    assert merge(worktree, home.env, "Subject").files == [".gitmodules", "app"]
    [commit] = losses_of(worktree, home.env).commits
    assert commit.endswith("App (in app)")


def test_an_old_git_is_named_as_the_obstacle(home, mine, worktree, monkeypatch):
    def output(git, *arguments, real=Git.output, **options):
        if arguments[0] == "merge-tree":
            raise GitError("usage: git merge-tree <base-tree> <branch1> <branch2>")
        return real(git, *arguments, **options)

    monkeypatch.setattr(Git, "output", output)
    play(worktree.folder, "echo theirs > b")
    play(mine, "git commit --allow-empty -m Mine")

    assert_stops(home, worktree, "needs git 2.38")
