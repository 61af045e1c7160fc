import os
import time

import pytest

from picker.system import scans
from picker.system.baselines import Baseline
from picker.system.diffs import DiffLine
from tests.support.repositories import add_hook, add_submodule, contents, make_project, play
from tests.support.systems import needs_raw_names


@pytest.fixture
def repo(home):
    return make_project(home.folder)


@pytest.fixture
def launch(home):
    def launch(folder=home.folder):
        baseline = Baseline(home.picker / "changes", folder, home.env, home.picker)
        baseline.begin(time.time() + 60)
        return baseline

    return launch


def seen(baseline):
    changes = baseline.changes()
    assert not changes.unknown
    return {file.path: (file.status, file.added, file.removed) for file in changes.files}


def test_what_was_dirty_or_untracked_at_launch_is_the_baseline(repo, launch):
    play(repo, "echo mine >> b; echo mine > notes; echo staged > staged; git add staged; rm src/a")
    baseline = launch()
    assert seen(baseline) == {}

    play(repo, "echo theirs >> b; rm notes; echo new > new; echo x > build.log")

    assert seen(baseline) == {"b": ("modified", 1, 0), "new": ("added", 1, 0), "notes": ("deleted", 0, 1)}
    assert list(baseline.changes().files[0].lines()) == [
        DiffLine("hunk", "@@ -1,2 +1,3 @@"),
        DiffLine("context", "b", 1, 1),
        DiffLine("context", "mine", 2, 2),
        DiffLine("added", "theirs", None, 3),
    ]


def test_a_look_on_the_way_leaves_no_trace(repo, launch):
    baseline = launch()
    play(repo, "echo x > build/out")
    assert list(seen(baseline)) == ["build/out"]

    play(repo, "echo build >> .gitignore")
    assert list(seen(baseline)) == [".gitignore"]


def test_commits_count_and_so_does_an_ignored_file_in_one(repo, launch):
    baseline = launch()
    play(repo, "echo c > b; echo x > kept.log; git add -f .; git commit -m Work")

    assert seen(baseline) == {"b": ("modified", 1, 1), "kept.log": ("added", 1, 0)}


def test_nothing_in_the_repository_is_written_and_none_of_its_programs_runs(home, repo, launch):
    play(repo, "git config core.splitIndex true; echo mine >> b; git add b; echo u > u")
    spy = add_hook(repo, "post-index-change", "open('ran', 'w')")
    play(repo, f"git config core.fsmonitor '{spy.as_posix()}'")
    before, baseline = contents(repo), launch()
    (repo / "new").write_text("newer")
    assert list(seen(baseline)) == ["new"]
    baseline.end()

    assert contents(repo) == before | {repo / "new": b"newer"}


@needs_raw_names
def test_binary_renamed_and_oddly_named_files(repo, launch):
    (repo / "long").write_text("".join(f"{n}\n" for n in range(50)))
    baseline = launch()
    odd = ['new\nline "q" é', "-rf", ":(top)*", os.fsdecode(b"latin\xe9")]
    for name in odd:
        (repo / name).write_text(f"diff --git a/x b/x\n@@ -1 +1 @@\n{name!a}")
    (repo / "image").write_bytes(b"\0\1\2")
    play(repo, "mv long src/moved; rm b")
    (repo / "b").symlink_to("src")
    (repo / "src/a").chmod(0o755)

    files = {file.path: file for file in baseline.changes().files}

    assert files.keys() == {*odd, "image", "src/moved", "b", "src/a"}
    for name in odd:
        assert [line.kind for line in files[name].lines()] == ["hunk", "added", "added", "added", "note"]
        assert list(files[name].lines())[3].text == ascii(name)
    assert (files["image"].note, files["image"].patch) == ("Binary, or too large to show", b"")
    assert (files["src/moved"].status, files["src/moved"].old_path) == ("renamed", "long")
    assert (files["b"].added, files["b"].removed) == (1, 1)
    assert files["src/a"].note == "Its mode changed from 100644 to 100755"
    baseline.end()
    assert baseline.changes().files == list(files.values())


def test_huge_files_and_floods_are_listed_without_being_read(home, repo, launch, monkeypatch):
    monkeypatch.setattr(scans, "LARGEST_FILE", 20)
    monkeypatch.setattr(scans, "MOST_FILES", 2)
    for name in ("still", "grows", "goes"):
        (repo / name).write_text("x" * 30)
    play(repo, ";".join(f"echo {n} > src/{n}" for n in "1234"))
    play(repo, f"echo {'x' * 30} > tracked.log; git add -f tracked.log")
    baseline = launch()
    assert seen(baseline) == {}

    for name in ("grows", "b", "comes"):
        (repo / name).write_text("y" * 40)
    play(repo, "rm goes; echo more >> src/4")

    assert seen(baseline) == {
        "b": ("modified", 0, 0),
        "comes": ("added", 0, 0),
        "goes": ("deleted", 0, 0),
        "grows": ("modified", 0, 0),
        "src/4": ("modified", 0, 0),
    }


def test_paths_are_relative_to_the_sessions_folder(repo, launch):
    baseline = launch(repo / "src")
    play(repo, "echo x >> b; echo x >> src/a")

    assert list(seen(baseline)) == ["../b", "a"]


@pytest.mark.parametrize("around", ["", "git init ..; echo work > ../.gitignore", "git init"])
def test_a_folder_that_no_commit_knows(home, launch, around):
    play(home.folder, f"{around}; echo a > a; echo same > same")
    baseline = launch()
    play(home.folder, "echo b >> a; git init; git init app; echo c > app/c")

    assert seen(baseline) == {"a": ("modified", 1, 0), "app/c": ("added", 1, 0)}
    assert seen(baseline) == {"a": ("modified", 1, 0), "app/c": ("added", 1, 0)}


def test_a_home_is_not_copied_and_pickers_own_files_never_count(home, launch):
    assert "whole home" in launch(home.user).changes().unknown

    play(home.root, "git init")
    baseline = launch(home.root)
    (home.picker / "picker.log").write_text("a line")
    assert seen(baseline) == {}


def test_a_launch_in_the_middle_of_a_conflict(repo, launch):
    play(repo, "git checkout -b other; echo 1 > b; git commit -am 1; git checkout -")
    play(repo, "echo 2 > b; git commit -am 2; git merge other")
    baseline = launch()
    play(repo, "echo 2 > b")

    assert seen(baseline) == {"b": ("modified", 0, 4)}


def test_files_in_a_submodule_count(home, repo, launch):
    add_submodule(repo)
    play(repo, "echo mine >> lib/l")
    baseline = launch()
    play(repo, "cd lib; echo theirs >> l; git commit -am Work")

    assert seen(baseline) == {"lib/l": ("modified", 1, 0)}


def test_a_file_written_while_a_slow_baseline_is_read_still_counts(home, repo):
    (repo / "b").write_text("the agent's\n")
    baseline = Baseline(home.picker / "changes", repo, home.env, home.picker)
    baseline.begin(time.time() - 5)

    assert seen(baseline) == {"b": ("modified", 1, 1)}


def test_an_ended_run_does_not_drift_and_a_later_one_adds_only_its_own(home, repo, launch):
    play(repo, "echo private > untouched; echo mine > notes")
    baseline = launch()
    play(repo, "echo theirs >> notes; echo new > new")
    baseline.end()
    first = {"new": ("added", 1, 0), "notes": ("modified", 1, 0)}
    play(repo, "echo later >> b; echo later >> src/a")
    assert seen(baseline) == first
    assert not (home.picker / "changes/scratch").exists()

    launch().end(moment=1)  # the end of another run
    play(repo, "echo again >> src/a")
    assert seen(baseline) == first | {"src/a": ("modified", 1, 0)}

    baseline.end()
    play(repo, "rm .git notes")
    assert seen(baseline) == first | {"src/a": ("modified", 1, 0)}


def test_without_git_the_changes_are_unknown(home, launch):
    home.env["PATH"] = str(home.user)

    assert launch().changes().unknown == "git is not installed"
