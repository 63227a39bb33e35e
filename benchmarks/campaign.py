"""Agreement, consensus, ranked selection and whole campaigns, on published annotators' answers.

A replay has three scripted annotators, who give the first, second and third answer that ConvAbuse's real
annotators gave to each item, and skip an item that had only two.
"""

import csv
import json
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import krippendorff
import tomlkit
from harness import new_parser
from statsmodels.stats.inter_rater import fleiss_kappa

from toxcurate.annotate import campaign
from toxcurate.annotate.agreement import agreement, load_ratings
from toxcurate.annotate.people import enrol
from toxcurate.annotate.prevalence import prevalence
from toxcurate.annotate.rounds.assignments import random_key
from toxcurate.annotate.rounds.planning import plan
from toxcurate.annotate.rounds.ready_made import score_unsent, scorer_key
from toxcurate.annotate.state import all_gates, campaign_state
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.annotate.studio.server import running_server
from toxcurate.annotate.table_labels import resolve_table
from toxcurate.schemas.records import Item, Source
from toxcurate.tables import write_table
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.classifier_scores import save_scores, stored_scores
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources

TEAM = ("first", "second", "third")
LEVELS = ("1", "0", "-1", "-2", "-3")  # ConvAbuse's severities; those below 0 are abusive
SEED_WORDS = "fuck fucking shit bitch asshole bastard dick whore slut idiot stupid moron dumb sex"
RANKED_ITEMS = 800


def show(measure, ours, peer=""):
    print(f"{measure:72}{ours:>20}  {peer}", flush=True)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_convabuse(data):
    """Each item's text, and its annotators' first severities."""
    ids, texts, levels = {}, {}, defaultdict(dict)
    for row in read_rows(data / "raters/convabuse/ConvAbuseEMNLPfull.csv"):
        key = tuple(row[name] for name in ("conv_id", "prev_agent", "prev_user", "agent", "user"))
        item = ids.setdefault(key, f"i{len(ids)}")
        texts[item] = row["user"]
        levels[item].setdefault(row["annotator_id"], next(n for n in LEVELS if row[f"is_abuse.{n}"] == "1"))
    return texts, levels


def binary(level):
    return "abusive" if int(level) < 0 else "not-abusive"


def majority_of(votes):
    name, count = Counter(votes).most_common(1)[0]
    return name if 2 * count > len(votes) else None


def coefficients(data, folder, levels):
    table = folder / "ratings.csv"
    cases = read_rows(data / "raters/hatecheck/all_annotations.csv")
    rows = ((case["case_id"], n, case[f"label_{n}"]) for case in cases for n in range(1, 11))
    write_table(table, ["item", "annotator", "hate"], rows)
    peer = fleiss_kappa(load_ratings(table)[0].counts())
    show("HateCheck, Fleiss' kappa", f"{agreement(table)[0].fleiss_kappa:.4f}", f"statsmodels {peer:.4f}")
    rows = ((item, name, n, binary(n)) for item, given in levels.items() for name, n in given.items())
    write_table(table, ["item", "annotator", "five levels", "binary"], rows)
    for ours, ratings in zip(agreement(table), load_ratings(table), strict=True):
        peer = krippendorff.alpha(value_counts=ratings.counts(), level_of_measurement="nominal")
        show(
            f"ConvAbuse, nominal alpha, {ours.task}",
            f"{ours.krippendorff_alpha:.4f}",
            f"krippendorff {peer:.4f}",
        )


def consensus(data):
    for name in ("duck", "product"):
        truths = {row["question"]: row["truth"] for row in read_rows(data / "raters" / name / "truth.csv")}
        for method in ("majority", "dawid-skene"):
            resolutions = resolve_table(data / "raters" / name / "answer.csv", method)
            show(
                f"{name}, accuracy of {method}",
                f"{fmean(r.classes['answer'] == truths[r.item] for r in resolutions):.4f}",
            )


@contextmanager
def new_workspace(folder, texts, **settings):
    root = Path(tempfile.mkdtemp(dir=folder))
    task = {"name": "abuse", "question": "Is it abusive?", "classes": ["not-abusive", "abusive"]}
    recipe = {"name": "convabuse", "unit": "comment", "modalities": ["text"], "guidelines": "Replayed."}
    recipe |= {"tasks": [task | {"of_interest": ["abusive"]}], "annotation": settings}
    (root / "curate.toml").write_text(tomlkit.dumps(recipe), encoding="utf-8")
    (root / "words.txt").write_text("\n".join(SEED_WORDS.split()), encoding="utf-8")
    with Workspace(root) as workspace:
        save_sources(workspace, [Source("convabuse", "comments")])
        add_items(workspace, (Item(item, "convabuse", "comment", text=text) for item, text in texts.items()))
        enrol(workspace, TEAM, scripted=True)
        yield workspace


def vote(votes, item, name):
    """None for a skip."""
    seat = TEAM.index(name)
    return {"abuse": votes[item][seat]} if seat < len(votes[item]) else None


def answer_in_database(workspace, votes):
    query = "SELECT id, item, assignments.annotator FROM open_assignments JOIN assignments USING (id)"
    answers = [(number, vote(votes, item, name)) for number, item, name in workspace.db.execute(query)]
    with workspace.transaction() as db:
        db.executemany(
            "INSERT INTO judgments (assignment, outcome, answers) VALUES (?, ?, ?)",
            (
                (number, "answered" if given else "skipped", json.dumps(given or {}))
                for number, given in answers
            ),
        )
    return len(answers)


def answer_on_server(workspace, votes):
    def choose(item, name):
        given = vote(votes, item, name)
        return Answer(given) if given else Answer(skip=True)

    return sum(answer_as(workspace, name, lambda item, name=name: choose(item, name)) for name in TEAM)


def replay(workspace, votes, step=plan, answer=answer_in_database, until=lambda: False):
    while not until():
        step(workspace)
        if campaign_state(workspace).failed_gates:
            campaign.release(workspace)
        elif not answer(workspace, votes):
            break


def labels_of(workspace):
    return {
        item: json.loads(classes)["abuse"]
        for item, classes, *_ in workspace.db.execute("SELECT * FROM labels")
    }


def sent(workspace, reason):
    query = "SELECT item FROM assignments WHERE reason = ? GROUP BY item ORDER BY min(id)"
    return [row[0] for row in workspace.db.execute(query, (reason,))]


def ranked_selection(folder, texts, votes, runs):
    abusive = {item for item, given in votes.items() if majority_of(given) == "abusive"}
    show("ConvAbuse, abusive by the majority of all its annotators", f"{len(abusive) / len(texts):.1%}")
    seeded, even = {"seed_words": "words.txt"}, {"largest_batch": 100}
    for title, settings in (("defaults", {}), ("14 seed words", seeded), ("batches of 100", even)):
        shares, estimates = [], []
        for seed in range(runs):
            with new_workspace(folder, texts, seed=seed, **settings) as workspace:
                replay(workspace, votes, until=lambda w=workspace: len(sent(w, "ranked")) >= RANKED_ITEMS)
                shares.append(fmean(item in abusive for item in sent(workspace, "ranked")[:RANKED_ITEMS]))
                estimates.append(prevalence(workspace)[1])
        spread = f"{min(shares):.1%} to {max(shares):.1%} over {runs} seeds"
        show(f"Abusive among the first {RANKED_ITEMS} ranked items, {title}", f"{fmean(shares):.1%}", spread)
        skewed = f"labelled by then {fmean(estimate.labelled_share for estimate in estimates):.1%}"
        show("  prevalence estimated at that point", f"{fmean(e.share for e in estimates):.1%}", skewed)


def halves(texts):
    """The half to tune on, and the half to report on. A text that is repeated lies in one of them."""
    tuning = {item: text for item, text in texts.items() if random_key(0, "half", normalize(text)) < 0.5}
    return tuning, {item: text for item, text in texts.items() if item not in tuning}


def first_ranked(folder, texts, votes, count, scores, **settings):
    """The abusive share of the first ranked items, and the most that the random items left possible."""
    abusive = {item for item in texts if majority_of(votes[item]) == "abusive"}
    # Half the items, so batches of half the size.
    with new_workspace(folder, texts, first_batch=50, largest_batch=250, **settings) as workspace:
        if scorer := scorer_key(workspace.recipe):
            save_scores(workspace, scorer, scores.items())
        replay(workspace, votes, until=lambda: len(sent(workspace, "ranked")) >= count)
        ranked = sent(workspace, "ranked")[:count]
        return len(abusive.intersection(ranked)) / count, len(
            abusive - set(sent(workspace, "random"))
        ) / count


def ready_made_ranking(folder, texts, votes, runs, classifier):
    with new_workspace(folder, texts, classifier=classifier) as workspace:
        score_unsent(workspace)
        scores = stored_scores(workspace, scorer_key(workspace.recipe), texts)
    for half, part in zip(("tuning", "held-out"), halves(texts), strict=True):
        count = round(RANKED_ITEMS * len(part) / len(texts))
        for title, settings in (("defaults", {}), (classifier, {"classifier": classifier})):
            results = [
                first_ranked(folder, part, votes, count, scores, seed=n, **settings) for n in range(runs)
            ]
            shares, ceilings = zip(*results, strict=True)
            spread = (
                f"{min(shares):.1%} to {max(shares):.1%} over {runs} seeds; ceiling {fmean(ceilings):.1%}"
            )
            show(f"Abusive among the first {count}, {half} half, {title}", f"{fmean(shares):.1%}", spread)


def third_on_disagreement(folder, texts, votes):
    texts = {item: text for item, text in texts.items() if len(votes[item]) >= len(TEAM)}
    with new_workspace(folder, texts, third_on_disagreement=True, selection="random") as workspace:
        replay(workspace, votes)
        query = "SELECT count(*) FROM latest_judgments WHERE reason = 'random'"
        cost = workspace.db.execute(query).fetchone()[0] / len(texts)
        show(
            f"Third only on disagreement: judgments an item, {len(texts):,} items",
            f"{cost:.3f}",
            "all three 3",
        )
        report_labels("Third only on disagreement", workspace, texts, votes)


def report_labels(title, workspace, texts, votes):
    labels = labels_of(workspace)
    same = sum(labels.get(item) == majority_of(votes[item][: len(TEAM)]) for item in texts)
    show(f"{title}: labels and ties as a direct count gives", f"{same:,} of {len(texts):,}")
    (task,) = agreement(workspace)
    show(f"{title}: kappa, on {task.items:,} items", f"{task.fleiss_kappa:.4f}")


def whole_campaign(folder, texts, votes):
    with new_workspace(folder, texts) as workspace:
        replay(workspace, votes)
        report_labels("Whole campaign", workspace, texts, votes)
        verdicts = Counter(gate.verdict for gate in all_gates(workspace))
        show("Whole campaign: gates", "", ", ".join(f"{count} {name}" for name, count in verdicts.items()))
        show("Whole campaign: ties left for an expert", str(campaign_state(workspace).waiting_for_expert))
        show("Whole campaign: abusive among the labels", f"{prevalence(workspace)[1].share:.1%}")


def on_the_server(folder, texts, votes, size):
    texts = dict(list(texts.items())[:size])
    with new_workspace(folder, texts) as workspace, running_server(workspace, port=0):
        campaign.add_people(workspace, TEAM, scripted=True)
        replay(workspace, votes, campaign.sync, answer_on_server)
        report_labels("Through Label Studio", workspace, texts, votes)


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5, help="seeds for ranked selection")
    parser.add_argument(
        "--server-items", type=int, default=700, help="items replayed on Label Studio (0 to 4185)"
    )
    parser.add_argument("--classifier", help="measure only what this ready-made classifier adds to ranking")
    options = parser.parse_args()
    texts, levels = read_convabuse(options.data)
    votes = {item: [binary(level) for level in given.values()] for item, given in levels.items()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.classifier:
            ready_made_ranking(folder, texts, votes, options.runs, options.classifier)
            return
        coefficients(options.data, folder, levels)
        consensus(options.data)
        ranked_selection(folder, texts, votes, options.runs)
        third_on_disagreement(folder, texts, votes)
        whole_campaign(folder, texts, votes)
        if options.server_items:
            on_the_server(folder, texts, votes, options.server_items)


if __name__ == "__main__":
    main()
