import os
from pathlib import Path

import pytest

from picker.config.settings import ProjectSettings, Settings
from picker.errors import Refusal
from picker.state.doctor import examine
from picker.state.projects import Project, find_project, lost_projects, project_at
from picker.system.worktrees import create_worktree, main_checkout, remove_if_unused
from tests.support.gate import plan, refusal
from tests.support.home import lab_settings
from tests.support.repositories import play
from tests.support.systems import HAS_SYMLINKS, needs_symlinks, posix_only


@pytest.fixture
def settings(home):
    for folder in ("work/inner/deep", "outside", "home/own"):
        (home.root / folder).mkdir(parents=True)
    if HAS_SYMLINKS:
        (home.root / "way-in").symlink_to(home.folder / "inner")
        (home.root / "alias").symlink_to(home.user / "own")
        (home.user / "own" / "way-out").symlink_to(home.root / "outside")
    else:
        (home.root / "alias").mkdir()
    paths = {
        "shop": home.folder,
        "inner": home.folder / "inner",
        "linked": home.root / "alias",
        "gone": "~/gone",
    }
    return Settings(projects={name: ProjectSettings(path=str(path)) for name, path in paths.items()})


@pytest.mark.parametrize(
    ("asked", "folder", "name"),
    [
        (None, "work", "shop"),
        ("inner/deep", "work/inner/deep", "inner"),
        pytest.param("../way-in", "work/inner", "inner", marks=needs_symlinks),
        pytest.param("linked", "home/own", "linked", marks=needs_symlinks),
        pytest.param("~/own", "home/own", "linked", marks=needs_symlinks),
        pytest.param("{root}/alias/way-out", "outside", "linked", marks=needs_symlinks),
        ("../outside", "outside", None),
    ],
)
def test_the_innermost_project_holds(home, settings, asked, folder, name):
    project = find_project(settings, asked and asked.format(root=home.root), home.folder)
    assert project == Project(home.root / folder, name, settings.projects.get(name, ProjectSettings()))


def test_a_session_keeps_its_project_wherever_its_folder_is(home, settings):
    outside = home.root / "outside"
    assert find_project(settings, None, outside, "shop") == (outside, "shop", settings.projects["shop"])
    assert project_at(settings, home.folder, "removed").name == "shop"


def test_the_rules_hold_in_a_worktree(home, settings):
    own, tree = home.folder / ".git" / "worktrees" / "tree", home.root / "outside"
    own.mkdir(parents=True)
    (own / "commondir").write_text("../..")
    (own / "gitdir").write_text(str(tree / ".git"))
    (tree / ".git").write_text(f"gitdir: {own}")
    assert project_at(settings, tree) == (tree, "shop", settings.projects["shop"])


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("gone", "~/gone, does not exist"),
        ("typo", '"typo"'),
        ("x" * 5000, "xx…"),
        ("~no-such-user", "such-user"),
    ],
    ids=["gone", "typo", "long", "user"],
)
def test_no_such_project(home, settings, asked, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        find_project(settings, asked, home.folder)
    assert refused.value.code == "project_not_available"


LAYOUTS = {
    "submodule": "git init outer; cd outer; git submodule add ../work shop",
    "bare": "git clone --bare work outer/.bare; cd outer/.bare; git worktree add ../a; git worktree add ../shop",
    "linked": "git -C work worktree add ../outer/shop",
    "separate": "git clone --separate-git-dir store work outer/shop",
}


@pytest.mark.parametrize(
    "layout",
    [pytest.param("submodule", marks=posix_only("`git submodule` is a shell script")), *list(LAYOUTS)[1:]],
)
def test_the_rules_hold_in_pickers_worktrees_of_any_checkout(home, layout):
    home.env["PATH"] += os.pathsep + os.defpath  # `git submodule` is a script that needs sed
    play(home.folder, "git init; git commit --allow-empty -m Start")
    play(home.root, LAYOUTS[layout])
    shop = home.root / "outer/shop"
    settings = Settings(projects={n: ProjectSettings(str(shop.with_name(n))) for n in ("a", "shop")})
    first = create_worktree(home.picker, shop, home.env)
    second = create_worktree(home.picker, first, home.env)

    assert project_at(settings, first).name == "shop"
    assert remove_if_unused(home.picker, first, home.env)
    assert (project_at(settings, second).name, main_checkout(second)) == ("shop", shop)
    if layout in ("submodule", "bare"):  # also in one that the first release made, which noted no origin
        Path(play(second, "git rev-parse --git-dir"), "picker-origin").unlink()
        assert project_at(settings, second).name == "shop"


def test_the_rules_hold_in_the_persons_own_worktree_of_a_clone_with_a_separate_git_folder(home):
    play(home.folder, "git init; git commit --allow-empty -m Start")
    play(home.root, f"{LAYOUTS['separate']}; git -C outer/shop worktree add ../../own")
    settings = Settings(projects={"shop": ProjectSettings(str(home.root / "outer/shop"))})

    assert project_at(settings, home.root / "own").name == "shop"


def test_a_project_whose_folder_is_gone_is_named(settings):
    assert list(lost_projects(settings)) == ["gone"]


@needs_symlinks
def test_two_projects_on_one_folder_open_and_doctor_reports_the_second(home, lab):
    (link := home.root / "link").symlink_to(home.folder)
    projects = f"[projects.shop]\npath = '{home.folder}'\n[projects.blog]\npath = '{link}'\n"
    home.settings.write_text(f"{home.settings.read_text()}\n{projects}")

    [check] = [check for check in examine(home.context()) if check.name == "Project"]

    assert check.verdict == "problem" and f"blog's folder, {link}, is also shop's" in check.finding
    assert project_at(home.context().settings(), link).name == "shop"


def test_nothing_starts_in_a_renamed_projects_folder_until_its_path_is_corrected(home, lab):
    def register(folder):
        rules = f"[projects.shop]\npath = '{folder}'\nallowed_models = ['lab:coder-small']\n"
        home.write(lab_settings(lab) + rules)

    (home.root / "old/src").mkdir(parents=True)
    register(home.root / "old")
    plan(home, model="coder-large")
    new = (home.root / "old").rename(home.root / "new")

    assert plan(home, model="coder-large").project is None
    refused = refusal(home, model="coder-large", project=str(new / "src"))
    assert refused.code == "project_not_available" and f"to {new}," in refused.why
    register(new)
    assert refusal(home, model="coder-large", project=str(new)).code == "model_not_allowed"
