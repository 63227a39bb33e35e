"""A campaign without a server: synthetic items, and scripted answers written straight to the database."""

import json
from collections import defaultdict

import toxcurate as tc
from tests.command import configure
from toxcurate.annotate.answers import standing_answers
from toxcurate.annotate.people import enrol
from toxcurate.annotate.rounds.planning import plan
from toxcurate.annotate.state import campaign_state
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.assignments import VOTES
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources

SENTIMENTS = ("positive", "neutral", "negative")
TEAM = ("a", "b", "c")


def truth(item):
    """The right toxcmm answer to item i0007, which follows from its number."""
    number = int(item[1:])
    return {"severity": str(number % 3), "sentiment": SENTIMENTS[number // 3 % 3]}


def contrary(item):
    return truth(item) | {"sentiment": SENTIMENTS[(int(item[1:]) // 3 + 1) % 3]}


def says(severity, sentiment="neutral", **others):
    return {"severity": str(severity), "sentiment": sentiment, **others}


class Campaign:
    def __init__(self, workspace, items=0, team=TEAM, **settings):
        self.workspace, self.db = workspace, workspace.db
        self.db.execute("PRAGMA synchronous = OFF")
        self.configure(**{"selection": "random", "batch_growth": 2} | settings)
        save_sources(workspace, [Source("source")])
        self.items = []
        self.add_items(items)
        enrol(workspace, team)

    def configure(self, **settings):
        configure(self.workspace, annotation=settings)

    def add_items(self, texts):
        texts = [f"sentence {n}" for n in range(texts)] if isinstance(texts, int) else texts
        numbered = enumerate(texts, len(self.items))
        items = [Item(f"i{n:04}", "source", "cut", 4 * n, 4 * n + 4, text) for n, text in numbered]
        add_items(self.workspace, items)
        self.items += [item.id for item in items]

    def plan(self, *arguments, **options):
        return plan(self.workspace, *arguments, **options)

    def resolve(self, *arguments):
        return {resolution.item: resolution for resolution in tc.annotate.resolve(self.workspace, *arguments)}

    @property
    def state(self):
        return campaign_state(self.workspace)

    def open(self, name=None, reason=None):
        rows = self.db.execute(
            "SELECT assignments.* FROM open_assignments JOIN assignments USING (id) ORDER BY round, position"
        )
        return [row for row in rows if name in (None, row["annotator"]) and reason in (None, row["reason"])]

    def answer(self, names=TEAM, answer=truth, **fields):
        """`answer` is classes, an outcome, None to leave it open, or a function from the item to those."""
        with self.workspace.transaction():
            for name in [names] if isinstance(names, str) else names:
                for row in self.open(name):
                    if given := answer(row["item"]) if callable(answer) else answer:
                        self._judge(row["id"], given, fields)

    def change(self, name, item, answer, **fields):
        query = "SELECT max(id) FROM assignments WHERE annotator = ? AND item = ?"
        self._judge(self.db.execute(query, (name, item)).fetchone()[0], answer, fields)

    def _judge(self, assignment, given, fields):
        if isinstance(given, str):
            row = {"outcome": given}
        else:
            query, recipe = "SELECT questions FROM assignments WHERE id = ?", self.workspace.recipe
            asked = json.loads(self.db.execute(query, (assignment,)).fetchone()[0] or "null")
            shown = {name: value for name, value in given.items() if asked is None or name in asked}
            row = {"answers": json.dumps(recipe.complete(shown, asked))}
        # As a delivery would, which records the text that the page shows.
        self.db.execute(
            "INSERT OR IGNORE INTO studio_tasks (assignment, key, text) "
            "SELECT ?1, ?1, coalesce((SELECT text FROM waiting_transcripts WHERE item = id), text) "
            "FROM corrected_items WHERE id = (SELECT item FROM assignments WHERE id = ?1)",
            (assignment,),
        )
        row |= {"assignment": assignment, "seconds": 6} | fields
        self.db.execute(f"INSERT INTO judgments ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def run(self, names=TEAM, answer=truth):
        """Answers until nothing more is handed out to these people."""
        self.plan()
        while any(self.open(name) for name in names):
            self.answer(list(names), answer)
            self.plan()

    def labels(self):
        rows = self.db.execute("SELECT * FROM labels")
        return {row["item"]: json.loads(row["classes"]) | {"method": row["method"]} for row in rows}

    def votes(self):
        """By item, the answers that are votes on its label."""
        votes = defaultdict(list)
        for answer in standing_answers(self.workspace, VOTES):
            votes[answer.item] += [answer] * answer.is_vote
        return votes

    def text(self, item):
        return self.db.execute("SELECT text FROM current_items WHERE id = ?", (item,)).fetchone()[0]

    def flags(self, item):
        return json.loads(self.db.execute("SELECT flags FROM items WHERE id = ?", (item,)).fetchone()[0])

    def asked(self, name=None):
        """The distinct lists of questions that are open. None stands for the whole form."""
        return {row["questions"] and tuple(json.loads(row["questions"])) for row in self.open(name)}

    def gold_table(self, items):
        path = self.workspace.root / "gold.csv"
        rows = (
            f"{item},{truth(item)['severity']},{truth(item)['sentiment']},reason for {item}" for item in items
        )
        path.write_text("\n".join(["item,severity,sentiment,rationale", *rows]), encoding="utf-8")
        return path
