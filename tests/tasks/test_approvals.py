import json
import sqlite3
from contextlib import closing

import pytest

from picker.errors import PickerError, Refusal
from picker.gate.request import Caller
from picker.sessions.resume import plan_of
from picker.tasks import approvals
from picker.tasks.proposals import propose_model
from tests.support.gate import ended_session, shop
from tests.support.home import lab_settings
from tests.support.systems import needs_pty
from tests.support.terminal import shown_on_a_terminal


class Scene:
    def __init__(self, home):
        self.home = home
        self.context = home.context()
        self.task_id = self.new_session()

    def new_session(self):
        return ended_session(self.home)

    def propose(self, model="coder-small", scope="coder", task_id=None):
        task_id = task_id or self.task_id
        propose_model(self.context, Caller("task", self.home.folder), task_id, model, scope, "It is cheaper.")
        return approvals.review(self.context, self.context.store.proposals.in_state("pending")[-1])

    def models(self):
        project = self.context.snapshot().settings.projects["shop"]
        return project.model, project.presets["check"].model

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.context.paths.database)) as database, database:
            return database.execute(statement, values).fetchall()

    def steps(self):
        return [
            (e["event"].removeprefix("proposal."), e["status"])
            for e in self.home.events()
            if "proposal_id" in e
        ]


UNCHANGED = ("lab:coder-large", "lab:coder-large")


@pytest.fixture
def scene(home, lab):
    lab.models = [
        {"id": "coder-small", "pricing": {"prompt": "0.000001", "completion": "0.000002"}},
        "coder-large",
        "third",
    ]
    rules = 'model = "lab:coder-large"  # mine\n[projects.shop.presets.check]\nmodel = "lab:coder-large"'
    home.write(lab_settings(lab) + shop(home, rules))
    return Scene(home)


def test_proposing_changes_nothing_and_approving_moves_the_project_and_the_session(home, scene):
    before = home.settings.read_text()
    review = scene.propose()
    assert home.settings.read_text() == before
    assert (review.fields["Old model"], review.fields["New model"]) == (
        "lab:coder-large (price unknown)",
        "lab:coder-small ($1 / $2)",
    )
    approvals.approve(scene.context, review)
    assert home.settings.read_text() == before.replace('large"  # mine', 'small"  # mine')
    assert plan_of(scene.context, scene.task_id).model == "lab:coder-small"
    assert scene.steps() == [("created", "ok"), ("approved", "ok"), ("applied", "ok")]


def test_a_presets_scope_changes_that_preset_alone(scene):
    approvals.approve(scene.context, scene.propose(scope="check"))
    assert scene.models() == ("lab:coder-large", "lab:coder-small")
    assert plan_of(scene.context, scene.task_id).model == "lab:coder-large"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"task_id": "nobody"}, "invalid_request"),
        ({"scope": "chek"}, "entry_not_found"),
        ({"model": "nope"}, "model_not_offered"),
    ],
)
def test_a_proposal_is_checked_when_it_is_made(scene, asked, code):
    with pytest.raises(Refusal) as refused:
        scene.propose(**asked)
    assert refused.value.code == code and scene.context.store.proposals.in_state("pending") == []


def test_a_session_cannot_propose_for_another(home, scene):
    caller = Caller("task", home.folder, parent_id=scene.new_session())
    with pytest.raises(Refusal, match="neither the caller's own"):
        propose_model(scene.context, caller, scene.task_id, "coder-small", "coder", "why")


def test_rejecting(scene):
    review = scene.propose()
    approvals.reject(scene.context, review.proposal)
    with pytest.raises(PickerError):
        approvals.approve(scene.context, review)
    assert scene.models() == UNCHANGED and ("rejected", "ok") in scene.steps()


@pytest.mark.parametrize("change", ["record", "price", "removed"])
def test_only_what_was_shown_is_approved(scene, lab, change):
    review = scene.propose()
    if change == "record":
        scene.sql("UPDATE proposals SET record = replace(record, 'coder-small', 'third')")
    elif change == "price":
        lab.models[0]["pricing"]["prompt"] = "0.001"
    else:
        del lab.models[0]
    with pytest.raises(PickerError):
        approvals.approve(scene.context, review)
    assert scene.models() == UNCHANGED


@pytest.fixture
def approve_only(scene, monkeypatch):
    """Approves, as if Picker had then crashed before applying."""

    def approve(review):
        with monkeypatch.context() as patched:
            patched.setattr(approvals, "apply_approved", lambda context: None)
            approvals.approve(scene.context, review)

    return approve


@pytest.mark.parametrize(
    "edit",
    [
        "approval = replace(approval, 'coder-small', 'third')",
        "record = replace(record, 'coder-small', 'third')",
        "id = 'another'",
        "approval = NULL",
        """approval = json_set(approval, '$.signature', 'é')""",
    ],
)
def test_an_edited_or_forged_record_does_nothing(scene, approve_only, edit):
    approve_only(scene.propose())
    scene.sql(f"UPDATE proposals SET {edit}")
    approvals.apply_approved(scene.context)
    assert scene.models() == UNCHANGED and scene.steps()[-1] == ("applied", "denied")


@pytest.mark.parametrize("forget_use", [False, True])
def test_a_replayed_approval_does_nothing(home, scene, forget_use):
    before = home.settings.read_text()
    approvals.approve(scene.context, scene.propose())
    home.settings.write_text(before)
    scene.sql("UPDATE proposals SET state = 'approved'")
    if forget_use:
        (home.picker / "approvals.used").unlink()
    approvals.apply_approved(scene.context)
    assert scene.models() == UNCHANGED


def test_the_newest_approval_wins(scene, approve_only):
    first, second = scene.propose("third"), scene.propose("coder-small", task_id=scene.new_session())
    approve_only(second)
    approve_only(first)
    approvals.apply_approved(scene.context)
    assert scene.models()[0] == "lab:third"


@needs_pty
def test_only_a_terminal_prompt_approves_from_the_command_line(home, scene):
    scene.propose()
    piped = home.run("authorize", stdin="approve\n")
    assert piped.returncode == 1 and "It is cheaper." in piped.stdout and scene.models() == UNCHANGED
    assert shown_on_a_terminal("authorize", scene.task_id, typed="approve\n")[0] == 0
    assert scene.models()[0] == "lab:coder-small"
    assert (
        json.loads(json.loads(scene.sql("SELECT approval FROM proposals")[0][0])["payload"])["shown"][
            "Justification"
        ]
        == "It is cheaper."
    )
