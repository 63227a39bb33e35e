"""Where annotators answer: a real Label Studio, or a stand-in that stores what a pull would."""

import json
from datetime import UTC, datetime

import toxcurate as tc
from tests.workflows.changed_minds.model import EXPERT, TEAM
from toxcurate.annotate.people import enrol
from toxcurate.annotate.rounds.planning import plan
from toxcurate.workspace.queries.judgments import add_judgments
from toxcurate.workspace.queries.studio import record_tasks
from toxcurate.workspace.queries.studio_forms import version_of_guidelines


def sent_tasks(workspace, person):
    """The key, item, shown text and questions of each, and whether it is open."""
    query = """SELECT key, item, text, questions, id IN (SELECT id FROM open_assignments) AS is_open
        FROM studio_tasks JOIN assignments ON id = assignment WHERE annotator = ? ORDER BY item, id"""
    rows = workspace.db.execute(query, [person])
    return [dict(row) | {"questions": json.loads(row["questions"] or "null")} for row in rows]


class StudioDesk:
    is_server = True

    def __init__(self, studio):
        self._studio = studio

    def open(self, workspace):
        tc.annotate.add(self._studio.attach(workspace), TEAM)
        tc.annotate.add(workspace, [EXPERT], "expert")

    def submit(self, workspace, person, statements, form, again):
        answers = {
            said.item: tc.annotate.Answer(_as_on(form, said), skip=said.classes is None, text=said.text)
            for said in statements
        }
        assert tc.annotate.answer_as(workspace, person, answers.get, again=again) == len(answers)

    def sync(self, workspace, waiting):
        tc.annotate.sync(workspace)


class PaperDesk:
    is_server = False

    def __init__(self):
        self._submitted = {}  # by a statement's identity, its stored answers and its time

    def open(self, workspace):
        enrol(workspace, TEAM)
        enrol(workspace, [EXPERT], "expert")

    def submit(self, workspace, person, statements, form, again):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        self._submitted |= {repr(said): (json.dumps(_as_on(form, said)), now) for said in statements}

    def sync(self, workspace, waiting):
        with workspace.transaction() as db:
            for said in waiting:
                answers, time = self._submitted[repr(said)]
                outcome = "skipped" if said.classes is None else "answered"
                version = version_of_guidelines(workspace, said.guidelines)
                add_judgments(
                    workspace, [(said.key, outcome, answers, said.text, None, None, 6, version, time)]
                )
            plan(workspace)
            # As in a delivery, every task that has no answer yet shows the waiting correction, if any.
            unanswered = """SELECT work.id, work.id, coalesce(waiting.text, shown.text)
                FROM open_assignments JOIN assignments AS work USING (id)
                JOIN current_items AS shown ON shown.id = work.item
                LEFT JOIN waiting_transcripts AS waiting ON waiting.item = work.item"""
            record_tasks(workspace, db.execute(unanswered).fetchall())


def _as_on(form, said):
    return {name: form.name_of(value) for name, value in (said.classes or {}).items()}
