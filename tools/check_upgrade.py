"""Has the previous release begin a campaign, and today's code finish it.

    python -m tools.check_upgrade

The release comes from git. It stops with every kind of work under way, on a Label Studio of its own. The
recordings are synthetic and the annotators are scripts. Each check prints how many cases it found right, and
the exit status is 1 if any case was wrong. Give a new folder as an argument to keep the workspace.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import toxcurate as tc
from tests.command import configure, run_curate
from tests.subtitled import make_subtitled

RELEASE = "5113acf"  # 0.4.0
REPOSITORY = Path(__file__).resolve().parents[1]
RECORDINGS, SENTENCES = 12, 5
ANNOTATORS, EXPERT = ("first", "second", "third"), "senior"
WORDS = "river table window garden yellow morning pencil market silver doctor winter bottle letter"
CLASSES = {
    "severity": ["0", "1", "2"],
    "sentiment": ["positive", "neutral", "negative"],
    "irony": ["no", "yes"],
}
ADDED_TASK = (
    '\n[[tasks]]\nname = "irony"\nquestion = "Is it ironic?"\nclasses = [{name = "no"}, {name = "yes"}]\n'
)
HOLD = "do_not_publish"
GIVEN, STOPPED = Path("given.jsonl"), Path("stopped.json")  # what the release's process leaves for ours

wrong_cases = []


def curate(*arguments):
    return run_curate("-w", "campaign", *arguments, "--json").rows


def listed(records, key):
    return {row[key]: row for row in curate("list", records)}


def true_classes(item):
    return {task: random.Random(item + task).choice(classes) for task, classes in CLASSES.items()}


def given_answers():
    return [json.loads(line) for line in GIVEN.read_text().splitlines()] if GIVEN.exists() else []


def answer(name, special=None, only=None):
    """Answers with the true classes, but for the `special` fields by item. `seconds` numbers the answers."""
    given = given_answers()

    def choose(item):
        if only is not None and item not in only:
            return None
        fields = true_classes(item) | (special or {}).get(item, {}) | {"seconds": 10 + len(given)}
        given.append({"item": item, "annotator": name, "text": None} | fields)
        choices = {task: fields[task] for task in CLASSES if task in workspace.recipe.task_names}
        # A page sends its transcript even if that is untouched, which the release's scripts did not.
        text = fields.get("text") or (shown[item] if is_release else None)
        return tc.annotate.Answer(choices, text=text, seconds=fields["seconds"])

    with tc.Workspace("campaign") as workspace:
        is_release = not Path(tc.__file__).is_relative_to(REPOSITORY)
        query = """SELECT item, text FROM studio_tasks JOIN assignments ON id = assignment
            WHERE annotator = ? ORDER BY id"""
        shown = dict(workspace.db.execute(query, [name]).fetchall())
        count = tc.annotate.answer_as(workspace, name, choose)
    GIVEN.write_text("".join(json.dumps(row) + "\n" for row in given))
    return count


def waiting_items(name):
    items = []
    with tc.Workspace("campaign") as workspace:
        tc.annotate.answer_as(workspace, name, items.append)
    return items


def write_table(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def edit_table(path, changes):
    """Writes the items out, and changes some cells as a curator would in a spreadsheet."""
    curate("edit", "--out", path)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = [row | changes.get(row["item"], {}) for row in csv.DictReader(file)]
    return write_table(path, rows)


def misspelt(item):
    """A change so small that the release accepts it from one person."""
    return {"text": item["text"].replace(" ", "s ", 1)}


def moved(item):
    return {"end": item["end"] + 0.25}


def export(folder):
    curate("export", folder, "--format", "jsonl", "--all")
    return tc.read_dataset(folder).rows.to_dict("records")


def begin():
    """Runs under the release."""
    run_curate("init", "campaign", "--recipe", "toxcmm", "--language", "en")
    with tc.Workspace("campaign") as workspace:
        rounds = {"first_batch": 16, "gold_share": 0.1, "repeat_share": 0.1}
        configure(workspace, split={"ratios": [2, 1, 1]}, annotation=rounds)
        curate("run", "recordings", "--subtitles")
        prepare_items()
        with tc.annotate.serve(workspace, port=0):
            curate("annotate", "add", *ANNOTATORS, "--scripted")
            curate("annotate", "add", EXPERT, "--role", "expert", "--scripted")
            first_round()
            curate("backup", "backup")
            second_round()


def prepare_items():
    """The curator corrects two items and moves an edge of one, holds a third, and brings gold and a label."""
    corrected, to_move, held, imported, *gold = curate("list", "items")[::SENTENCES][:6]
    texts = {item["id"]: {"text": f"The curator heard {item['text']}"} for item in (corrected, to_move)}
    curate("edit", "--apply", edit_table("texts.csv", texts | {held["id"]: {"flags": HOLD}}))
    curate("edit", "--apply", edit_table("edge.csv", {to_move["id"]: moved(to_move)}))

    def label(item):
        return {task: true_classes(item["id"])[task] for task in ("severity", "sentiment")}

    curate("annotate", "gold", write_table("gold.csv", [{"item": item["id"]} | label(item) for item in gold]))
    table = write_table("labelled.csv", [{"id": imported["id"], "text": imported["text"]} | label(imported)])
    curate("import", table, "--id", "id", "--text", "text", "--label", "severity,sentiment")


def first_round():
    """It leaves a tie, and transcripts that are accepted from one person, unconfirmed and in conflict."""
    curate("annotate", "push")
    items, pages = listed("items", "id"), [waiting_items(name) for name in ANNOTATORS]
    gold = {row["item"] for row in curate("annotate", "gold")}
    shared = sorted(set.intersection(*map(set, pages)) - gold)
    accepted, agreed, rewritten, disputed, tied = shared[:5]
    special = {
        "first": {
            accepted: misspelt(items[accepted]),
            agreed: {"text": "Two people typed this."},
            disputed: {"text": "One hears this."},
        },
        "second": {agreed: {"text": "Two people typed this."}, disputed: {"text": "Another hears that."}},
        "third": {rewritten: {"text": "Nothing like the subtitles."}},
    }
    for name, sentiment in zip(ANNOTATORS, CLASSES["sentiment"], strict=True):
        answer(name, special[name] | {tied: {"sentiment": sentiment}})
    curate("annotate", "sync")


def second_round():
    """All of this comes after the backup."""
    labels = listed("labels", "item")
    voted = [item for item, label in labels.items() if label["method"] == "majority"]
    curate("annotate", "refer", write_table("doubted.csv", [{"id": voted[0]}, {"id": voted[1]}]))
    exported = export("first-export")
    forgotten = curate("list", "sources")[-1]["id"]
    curate("forget", forgotten, "--yes")
    curate("edit", "--apply", edit_table("hold.csv", {voted[2]: {"flags": HOLD}}))
    with Path("campaign/curate.toml").open("a", encoding="utf-8") as recipe:
        recipe.write(ADDED_TASK)
    curate("annotate", "sync")
    curate("annotate", "push", "--transcripts", "--size", 6)

    items = listed("items", "id")
    sent = {item for name in ANNOTATORS for item in waiting_items(name)}
    unsent = [
        item for item in items.values() if item["id"] not in {*sent, *labels} and HOLD not in item["flags"]
    ]
    table = {unsent[0]["id"]: {"text": "Typed before the upgrade."}, unsent[1]["id"]: moved(unsent[1])}
    table[unsent[2]["id"]] = {"flags": HOLD}
    edit_table("unapplied.csv", table)

    # The first person's answers are pulled, the second's stay on the server, and the third gives none.
    answer("first", {item: misspelt(items[item]) for item in waiting_items("first")[::4]})
    curate("annotate", "sync")
    answer("second", {item: misspelt(items[item]) for item in waiting_items("second")[1::6]})
    answer(EXPERT, only=[voted[0]])
    stopped = {records: curate("list", records) for records in ("items", "labels", "judgments")}
    stopped["imported"] = [item for item, label in labels.items() if label["method"] == "imported"]
    stopped["waiting"] = {name: waiting_items(name) for name in (*ANNOTATORS, EXPERT)}
    stopped["splits"] = {items[row["id"]]["source"]: row["split"] for row in exported if row["id"] in items}
    stopped |= {
        "forgotten": forgotten,
        "gone": [row["item"] for row in given_answers() if row["item"] not in items],
    }
    STOPPED.write_text(json.dumps(stopped | {"table": table, "version": tc.__version__}))


def check(claim, found, expected):
    """Compares two dicts, on the keys of the expected one."""
    wrong = [key for key in expected if found.get(key) != expected[key]]
    print(f"{claim}: {len(expected) - len(wrong)} of {len(expected)}", flush=True)
    for key in wrong[:10]:
        print(f"    {key} is {found.get(key)}, and should be {expected[key]}")
    wrong_cases.extend(wrong if expected else [claim])


def check_answers(gone):
    """A follow-up stores only the tasks that it asked. `gone` are the items of forgotten sources."""
    rows = curate("list", "judgments")
    given = {row["seconds"]: row for row in given_answers() if row["item"] not in gone}
    stored = {}
    for row in rows:
        unasked = {task for task in CLASSES if row[task] is None}
        answered = given.get(row["seconds"], {})
        stored[row["seconds"]] = {key: answered[key] if key in unasked else row[key] for key in answered}
    check("Answers stored as they were given", stored, given)
    check(
        "Stored answers that are there once",
        Counter(row["seconds"] for row in rows),
        dict.fromkeys(stored, 1),
    )


def check_export(folder, splits, held, forgotten):
    """Returns the split of each source."""
    items, rows = listed("items", "id"), export(folder)
    exported = {row["id"] for row in rows}
    is_held = {item: HOLD in row["flags"] and item not in exported for item, row in items.items()}
    check("Held items that are flagged and not exported", is_held, dict.fromkeys(held, True))
    sources = {row["id"]: items[row["id"]]["source"] for row in rows}
    expected = {item: splits[source] for item, source in sources.items() if source in splits}
    check(
        "Exported items in their recording's first split", {row["id"]: row["split"] for row in rows}, expected
    )
    run_curate("-w", "campaign", "run", "recordings", "--subtitles", ok=None)
    counts = Counter(row["source"] for row in curate("list", "items"))
    check(
        "Forgotten recordings that stay out",
        {id: counts[id] for id in forgotten},
        dict.fromkeys(forgotten, 0),
    )
    return {sources[row["id"]]: row["split"] for row in rows}


def open_it(stopped):
    """Nothing is pulled here, so any difference is the upgrade's own."""
    # One person's change that was not yet accepted now waits for a second, who need not be the expert.
    typed = {row["item"] for row in stopped["judgments"] if row["text"]}

    def described(rows):
        return {
            row["id"]: (row["text"], row["start"], row["end"], set(row["flags"]) - may_differ(row["id"]))
            for row in rows
        }

    def may_differ(item):
        return {"disputed_transcript"} if item in typed else set()

    labels = {row["item"]: row for row in stopped["labels"]}
    for when in ("opened", "resolved again"):
        now = described(curate("list", "items"))
        check(f"Items with the same text, span and flags when {when}", now, described(stopped["items"]))
        check(f"Labels that are the same when {when}", listed("labels", "item"), labels)
        curate("annotate", "resolve")
    with tc.Workspace("campaign") as workspace:
        tc.annotate.push(workspace, size=0)
    waiting = {name: set(items) - typed for name, items in stopped["waiting"].items()}
    check("People with the same pages to do", {n: set(waiting_items(n)) - typed for n in waiting}, waiting)


def finish(stopped):
    curate("edit", "--apply", "unapplied.csv")
    curate("annotate", "sync")
    while sum([answer(name) for name in (*ANNOTATORS, EXPERT)]):
        curate("annotate", "sync")
    check_answers(stopped["gone"])

    items, before = listed("items", "id"), {row["id"]: row for row in stopped["items"]}
    by_start = {
        (row["source"], row["start"]): row | {"flags": HOLD in row["flags"] and HOLD}
        for row in items.values()
    }
    edited = {item: by_start[before[item]["source"], before[item]["start"]] for item in stopped["table"]}
    cells = {item: {key: edited[item][key] for key in change} for item, change in stopped["table"].items()}
    check("Changes of the old table that applied", cells, stopped["table"])
    typed_later = {row["item"] for row in given_answers()[len(stopped["judgments"]) :] if row["text"]}
    typed_later |= stopped["table"].keys()
    accepted = {
        id: row["text"]
        for id, row in before.items()
        if row["text"] != row["raw_text"] and id not in typed_later
    }
    check("Accepted texts that stand at the end", {id: row["text"] for id, row in items.items()}, accepted)
    held = [id for id, row in items.items() if HOLD in row["flags"]]
    labels = {id: {task: row[task] for task in CLASSES} for id, row in listed("labels", "item").items()}
    # An imported label is completed only on request.
    voted = [id for id in items if id not in held and id not in stopped["imported"]]
    check("Items with their true label", labels, {id: true_classes(id) for id in voted})
    rows = [row for row in curate("list", "judgments") if row["reason"] not in ("gold", "repeat")]
    asked = Counter((row["item"], row["annotator"], task) for row in rows for task in CLASSES if row[task])
    check("Questions that were put to a person only once", asked, dict.fromkeys(asked, 1))
    print("Pages answered:", dict(Counter(row["reason"] for row in curate("list", "judgments"))))
    held = [id for id in items if HOLD in before.get(id, {}).get("flags", ()) or id in held]
    return check_export("second-export", stopped["splits"], held, [stopped["forgotten"]]), held


def put_the_backup_back(stopped, splits, held):
    labels = {id: {task: row[task] for task in CLASSES} for id, row in listed("labels", "item").items()}
    shutil.copyfile("backup/curate.db", "campaign/curate.db")
    curate("annotate", "sync")
    check_answers(stopped["gone"])
    now = {id: {task: row[task] for task in CLASSES} for id, row in listed("labels", "item").items()}
    check("Labels that came back", now, labels)
    people = (*ANNOTATORS, EXPERT)
    check(
        "People with nothing to do again",
        {name: waiting_items(name) for name in people},
        {n: [] for n in people},
    )
    check_export("third-export", splits, held, [stopped["forgotten"]])


def make_recordings():
    rng = random.Random(0)
    for number in range(RECORDINGS):
        texts = (" ".join(rng.sample(WORDS.split(), 6)).capitalize() + "." for _ in range(SENTENCES))
        cues = [(0.5 + 4 * place, 3 + 4 * place, text) for place, text in enumerate(texts)]
        make_subtitled(Path("recordings", f"{number:02}.wav"), cues, seed=number)


def main(folder):
    os.chdir(folder)
    make_recordings()
    archive = subprocess.run(
        ["git", "-C", REPOSITORY, "archive", RELEASE, "toxcurate"], stdout=subprocess.PIPE, check=True
    )
    Path("release.tar").write_bytes(archive.stdout)
    shutil.unpack_archive("release.tar", "release")
    path = os.pathsep.join([str(Path("release").absolute()), str(REPOSITORY)])
    code = "from tools.check_upgrade import begin; begin()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": path}, check=True)

    stopped = json.loads(STOPPED.read_text())
    unpulled = [row for row in given_answers() if row["item"] not in stopped["gone"]][
        len(stopped["judgments"]) :
    ]
    print(
        f"{stopped['version']} stopped with {len(stopped['items'])} items, {len(stopped['labels'])} labels, "
        f"{len(stopped['judgments'])} answers pulled and {len(unpulled)} on the server, "
        f"and {sum(map(len, stopped['waiting'].values()))} pages open."
    )
    with tc.Workspace("campaign") as workspace, tc.annotate.serve(workspace, port=0):
        print("\nAfter the upgrade")
        open_it(stopped)
        print("\nAt the campaign's end")
        splits, held = finish(stopped)
        print("\nWith the release's backup put back")
        put_the_backup_back(stopped, splits, held)
    sys.exit(bool(wrong_cases))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        Path(sys.argv[1]).mkdir()
        main(sys.argv[1])
    with tempfile.TemporaryDirectory(prefix="toxcurate-upgrade-") as temporary:
        main(temporary)
