"""The same made-up votes, in each shape in which ratings are published."""

import json

import pytest

import toxcurate as tc
from toxcurate.tables import write_table

T, C = "toxic", "clean"
VOTES = [[T, T, T], [C, C, C], [T, T, C], [C, C, C], [C, T, C], [T, T, T], [C, C, C]]
KAPPA = (17 / 21 - 25 / 49) / (1 - 25 / 49)  # 17 of 21 pairs agree, and 9 of 21 votes are toxic


def ones(votes):
    return [int(vote == T) for vote in votes]


def tally(votes):
    return [votes.count(T), votes.count(C)]


def objects(votes):
    return json.dumps([{"annotator_id": n, "label": vote, "target": ["x"]} for n, vote in enumerate(votes)])


SHAPES = {
    "item,rater1,rater2,rater3": lambda votes: votes,
    "id,Annotator A,Annotator B,Annotator C,majority": lambda votes: [*votes, sorted(votes)[1]],
    "case_id,label_1,label_2,label_3,label_4,count_t,count_c": lambda v: [v[0], "", *v[1:], *tally(v)],
    "id,annotator_1,annotator_2,label_1,label_2,label_3": lambda votes: ["asha", "ravi", *votes],
    "item,asha,ravi,meera,final label,topic": lambda votes: [*votes, votes[0], "music"],
    "item,asha,ravi,meera": ones,
    "item,r1,r2,r3,r4": lambda votes: [*ones(votes), "None"],
    ",count,hate,neither,class,tweet": lambda votes: [3, *tally(votes), int(votes.count(T) < 2), "a, b, b"],
    "item,rude,polite": tally,
    "item,votes_0,votes_1": tally,
    "item,votes": lambda votes: [json.dumps(votes)],
    "item,labels": lambda votes: [repr(votes).replace(",", "")],
    "item,annotations": lambda votes: [" ".join(votes)],
    "item,yes,no": tally,
    "item,toxicity": lambda votes: ["; ".join(votes)],
    "item,ratings": lambda votes: [str([*ones(votes), None])],
    "item,label": lambda votes: [json.dumps(dict(zip((T, C), tally(votes), strict=True)))],
    "post_id,annotators": lambda votes: [objects(votes)],
    "item,isHate,n_raters": lambda votes: [round(votes.count(T) / 3, 2), 3],
    "item,p_toxic,p_clean,raters": lambda votes: [*(f"{count / 3:.0%}" for count in tally(votes)), 3],
}


@pytest.fixture
def table(tmp_path):
    def write(header, rows, name="ratings.csv"):
        write_table(tmp_path / name, header.split(","), rows)
        return tmp_path / name

    return write


def per_item(cells):
    return [[f"i{number}", *cells(votes)] for number, votes in enumerate(VOTES)]


def per_rating(cells):
    return [cells(item, f"p{n}", vote) for item, votes in enumerate(VOTES) for n, vote in enumerate(votes)]


@pytest.mark.parametrize("header", SHAPES)
def test_every_shape_gives_the_same_kappa_and_soft_labels(table, header):
    path = table(header, per_item(SHAPES[header]))
    (task,) = tc.annotate.agreement(path)
    assert (task.fleiss_kappa, task.items, task.ratings) == (pytest.approx(KAPPA), 7, 21)
    split = tc.annotate.resolve_table(path)[2]
    assert (split.item, split.state) == ("i2", "labelled")
    assert sorted(split.soft[task.task].values()) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_lists_of_votes_in_every_format(table, suffix):
    path = table("id,votes", per_item(lambda votes: [votes]), f"a{suffix}")
    assert tc.annotate.agreement(path)[0].fleiss_kappa == pytest.approx(KAPPA)


def test_each_task_may_have_its_own_raters_columns(table):
    header = "item,rater1_rude,rater2_rude,rater1_notes,rater2_notes,level_a,level_b"
    path = table(header, per_item(lambda votes: [*votes[:2], "", "hm", *ones(votes)[:1] * 2]))
    assert {task.task: task.observed_agreement for task in tc.annotate.agreement(path)} == {
        "rude": pytest.approx(6 / 7),
        "level": 1,
    }


def test_a_share_alone_gives_soft_labels_and_no_kappa(curate, table):
    path = table("comment,isHate", [["one", 1.0], ["two", 0.25], ["three", 0.5]])
    (row,) = curate("annotate", "agreement", path, "--json").rows
    assert row["fleiss_kappa"] is None and "column called raters" in row["undefined"]
    rows = curate("annotate", "resolve", path, "--json").rows
    assert [(row["item"], row["isHate"], row["soft"]["isHate"]["1"]) for row in rows] == [
        ("1", "1", 1),
        ("2", "0", 0.25),
        ("3", None, 0.5),
    ]


def test_counts_do_not_pass_for_people(table):
    path = table("item,toxic,non-toxic", [[1, 3, 0], [2, 1, 1], [3, 1, 4]])
    (task,) = tc.annotate.agreement(path)
    assert (task.ratings, task.annotators) == (10, None)
    with pytest.raises(tc.CurateError, match="who gave which"):
        tc.annotate.resolve_table(path, "dawid-skene")


def test_numbers_that_may_be_raters_or_counts_are_asked_about(curate, table):
    path = table("item,kiran,joy", [[1, 2, 2], [2, 0, 1], [3, 1, 1]])
    assert "--votes" in curate("annotate", "agreement", path, ok=False).stderr
    (row,) = curate("annotate", "agreement", path, "--votes", "level=kiran,joy", "--json").rows
    assert (row["task"], row["ratings"]) == ("level", 6)
    assert tc.annotate.agreement(path, counts="kiran,joy")[0].ratings == 6
    with pytest.raises(tc.CurateError, match="line 2: joy is '2', not a share"):
        tc.annotate.agreement(path, shares="joy")


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("id,label", [[1, "[1, 0]"], [2, "[0, 1]"]]),
        ("id,label", [[1, "insult;threat"], [2, "insult"]]),
        ("id,subtask_a,subtask_b", [[1, "OFF", "TIN"], [2, "NOT", "NULL"]]),
        ("id,class_0,class_1", [[1, 1, 0], [2, 0, 1], [3, 0, 1]]),
        ("id,hate,other", [[1, 1, 0], [2, 0, 1], [3, 0, 1]]),
    ],
)
def test_single_labels_are_not_votes(table, header, rows):
    with pytest.raises(tc.CurateError, match="who rated what"):
        tc.annotate.agreement(table(header, rows))


def test_row_numbers_and_bookkeeping_are_neither_item_nor_task(table, capsys):
    rows = per_rating(lambda item, who, vote: [f"v{item // 4}", f"c{item}", who, vote, 2, "2026-03-01", ""])
    rows[4][-1] = "hard to hear"
    header = "id,video_id,clip_id,WorkerId,label,lead_time,when,notes"
    path = table(header, [[number, *row] for number, row in enumerate(rows)])
    assert [(t.task, t.fleiss_kappa) for t in tc.annotate.agreement(path)] == [
        ("label", pytest.approx(KAPPA))
    ]
    assert "'lead_time'" in capsys.readouterr().err
    assert [(r.item, r.state) for r in tc.annotate.resolve_table(path)] == [
        (f"c{item}", "labelled") for item in range(7)
    ]
    assert tc.annotate.agreement(path, "notes")[0].single_rating_items == 1


def test_a_task_may_be_named_after_a_text_and_an_annotator_s_age_is_none(table):
    rows = per_rating(lambda item, who, vote: [item, who, vote, who[1], item % 2, 1_700_000_000 + item, "hm"])
    path = table("item,rater,hate_comment,rater_age,time_spent,submitted,rater_comment", rows)
    assert [task.task for task in tc.annotate.agreement(path)] == ["hate_comment"]


def test_several_columns_may_name_the_item(table):
    path = table("talk_id,turn,who,label", per_rating(lambda item, *rest: [item // 3, item % 3, *rest]))
    with pytest.raises(tc.CurateError, match="--id"):
        tc.annotate.agreement(path, annotator="who")
    (task,) = tc.annotate.agreement(path, id=["talk_id", "turn"], annotator="who")
    assert task.fleiss_kappa == pytest.approx(KAPPA)


def test_one_hot_columns_are_one_task_and_no_raters(table):
    rows = per_rating(lambda item, who, vote: [item, who, int(vote == T), int(vote == C)])
    (task,) = tc.annotate.agreement(table("item,annotator,level.-1,level.0", rows))
    assert (task.task, task.fleiss_kappa) == ("level", pytest.approx(KAPPA))
    assert [entry.name for entry in task.classes] == ["-1", "0"]


def test_none_is_missing_among_numbers_and_a_class_among_words(table):
    rows = [[1, "a", 1, "None"], [1, "b", 1, "mild"], [1, "c", "None", "None"]]
    numbers, words = tc.annotate.agreement(table("item,annotator,level,kind", rows))
    assert (numbers.ratings, words.ratings) == (2, 3)


def test_each_annotator_may_have_a_file_of_their_own(curate, table):
    copies = [per_item(lambda votes, n=n: [votes[n]]) for n in range(3)]
    paths = [table("text,label", rows[:: 1 if n else -1], f"{n}.csv") for n, rows in enumerate(copies)]
    (row,) = curate("annotate", "agreement", *paths, "--json").rows
    assert (row["fleiss_kappa"], row["annotators"]) == (pytest.approx(KAPPA), 3)


def test_label_studio_exports_of_separate_installations(tmp_path):
    paths = [tmp_path / f"{n}.json" for n in range(3)]
    for n, path in enumerate(paths):
        saved = {"annotator": 1, "updated_at": f"2026-03-0{n + 1}T10:00:00Z", "lead_time": 2.5}
        tasks = [
            {"id": item, "annotation_id": item, "text": f"text {item}", "toxicity": votes[n], **saved}
            for item, votes in enumerate(VOTES)
        ]
        path.write_text(json.dumps(tasks))
    (task,) = tc.annotate.agreement(paths)
    assert (task.task, task.fleiss_kappa, task.annotators) == ("toxicity", pytest.approx(KAPPA), 3)


def test_a_workspace_measures_the_counts_that_it_imported(curate, table, tmp_path):
    rows = [[f"made-up text {n}", *tally(votes)] for n, votes in enumerate(VOTES)]
    folder = tmp_path / "workspace"
    curate(
        "-w", folder, "import", table("text,toxic,clean", rows), "--text", "text", "--counts", "toxic,clean"
    )
    (row,) = curate("-w", folder, "annotate", "agreement", "--json").rows
    assert (row["fleiss_kappa"], row["ratings"]) == (pytest.approx(KAPPA), 21)


def test_hatecheck_as_it_was_published(shared_data):
    (task,) = tc.annotate.agreement(shared_data / "raters/hatecheck/all_annotations.csv")
    assert (round(task.fleiss_kappa, 4), task.annotators) == (0.9285, 10)


def test_mechanical_turks_results(table):
    def cells(item, worker, vote):
        return [f"H{item}", f"A{item}{worker}", worker, "$0.05", "Approved", f"text {item}", vote]

    header = "HITId,AssignmentId,WorkerId,Reward,AssignmentStatus,Input.text,Answer.toxicity"
    (task,) = tc.annotate.agreement(table(header, per_rating(cells)))
    assert (task.task, task.fleiss_kappa) == ("Answer.toxicity", pytest.approx(KAPPA))
