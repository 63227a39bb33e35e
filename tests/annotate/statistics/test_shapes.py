"""The same made-up votes, in each shape in which ratings are published."""

import json
import tracemalloc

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


# By header: a row's cells from its votes, and the options that name them.
SHAPES = {
    "item,rater1,rater2,rater3": (lambda votes: votes, "--votes rater1,rater2,rater3"),
    "id,asha,ravi,meera,majority_vote": (lambda votes: [*votes, sorted(votes)[1]], "--votes asha,ravi,meera"),
    "id,label_1,label_2,label_3,label_4,count_t,count_c": (
        lambda v: [v[0], "", *v[1:], *tally(v)],
        "--votes label_1,label_3,label_4",
    ),
    "item,asha,ravi,meera": (ones, "--votes asha,ravi,meera"),
    "id,count,hate,neither,class,tweet": (
        lambda votes: [3, *tally(votes), int(votes.count(T) < 2), "a text"],
        "--counts hate,neither",
    ),
    "item,votes": (lambda votes: [json.dumps(votes)], "--votes votes"),
    "item,answers": (lambda votes: [repr(votes).replace(",", "")], "--votes answers"),
    "item,toxic": (lambda votes: ["; ".join(votes)], "--votes toxic"),
    "item,ratings": (lambda votes: [str([*ones(votes), None])], "--votes ratings"),
}
# Those for which the suggestion is not the right one.
OTHER_SHAPES = {
    "item,votes_0,votes_1": (tally, "--counts votes_0,votes_1"),
    "item,r1,r2,r3,r4": (lambda votes: [*ones(votes), "None"], "--votes r1,r2,r3,r4 --missing None"),
    "item,tally": (lambda votes: [json.dumps(dict(zip((T, C), tally(votes), strict=True)))], "--votes tally"),
    "post_id,annotators": (lambda votes: [objects(votes)], "--votes annotators"),
    "id,annotators": (
        lambda votes: [json.dumps({"label": votes, "annotator_id": [4, 5, 6]})],
        "--votes annotators",
    ),
    "item,isHate,n_raters": (lambda votes: [round(votes.count(T) / 3, 2), 3], "--share isHate"),
    "item,p_toxic,p_clean,raters": (
        lambda votes: [*(f"{count / 3:.0%}" for count in tally(votes)), 3],
        "--share harm=p_toxic,p_clean",
    ),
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


@pytest.mark.parametrize("header", SHAPES | OTHER_SHAPES)
def test_every_shape_is_asked_about_and_then_gives_the_same_kappa_and_soft_labels(curate, table, header):
    cells, options = (SHAPES | OTHER_SHAPES)[header]
    path = table(header, per_item(cells))
    asked = curate("annotate", "agreement", path, ok=False)
    assert not asked.stdout and all(heading in asked.stderr for heading in header.split(","))
    if header in SHAPES:
        assert asked.suggestion[3:] == options.split()
    (task,) = curate("annotate", "agreement", path, *options.split(), "--json").rows
    assert (task["fleiss_kappa"], task["items"], task["ratings"]) == (pytest.approx(KAPPA), 7, 21)
    split = curate("annotate", "resolve", path, *options.split(), "--json").rows[2]
    assert (split["item"], split["state"]) == ("i2", "labelled")
    assert sorted(split["soft"][task["task"]].values()) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_lists_of_votes_in_every_format(table, suffix):
    path = table("id,votes", per_item(lambda votes: [votes]), f"a{suffix}")
    assert tc.annotate.agreement(path, votes="votes")[0].fleiss_kappa == pytest.approx(KAPPA)


@pytest.mark.parametrize(
    "header", ["rude_asha,rude_ravi,level_asha,level_ravi", "r1_rude,r2_rude,r1_level,r2_level"]
)
def test_each_task_may_have_its_own_raters_columns(curate, table, header):
    path = table(f"item,{header}", per_item(lambda votes: [*ones(votes)[:2], *ones(votes)[:1] * 2]))
    rows = curate(*curate("annotate", "agreement", path, ok=False).suggestion, "--json").rows
    assert {row["task"]: row["observed_agreement"] for row in rows} == {
        "rude": pytest.approx(6 / 7),
        "level": 1,
    }


def test_a_share_alone_gives_soft_labels_and_no_kappa(curate, table):
    path = table("comment,isHate", [["one", 1.0], ["two", 0.25], ["three", 0.5]])
    (row,) = curate("annotate", "agreement", path, "--share", "isHate", "--json").rows
    assert row["fleiss_kappa"] is None and "column called raters" in row["undefined"]
    rows = curate("annotate", "resolve", path, "--share", "isHate", "--json").rows
    assert [(row["item"], row["isHate"], row["soft"]["isHate"]["1"]) for row in rows] == [
        ("1", "1", 1),
        ("2", "0", 0.25),
        ("3", None, 0.5),
    ]


def test_counts_do_not_pass_for_people(table):
    path = table("item,toxic,non-toxic", [[1, 3, 0], [2, 1, 1], [3, 1, 4]])
    (task,) = tc.annotate.agreement(path, counts="toxic,non-toxic")
    assert (task.ratings, task.annotators, [c.name for c in task.classes]) == (
        10,
        None,
        ["toxic", "non-toxic"],
    )
    with pytest.raises(tc.CurateError, match="who gave which"):
        tc.annotate.resolve_table(path, "dawid-skene", counts="toxic,non-toxic")
    with pytest.raises(tc.CurateError, match="line 2: toxic is '3', not a share"):
        tc.annotate.agreement(path, shares="toxic")


def test_millions_of_counted_votes_take_no_memory_each(table):
    path = table("item,yes,no", [[1, 16_000_000, 0], [2, 0, 16_000_000], [3, 8_000_000, 8_000_000]])
    tc.annotate.agreement(
        table("item,yes,no", [[1, 2, 0], [2, 0, 2]], "small.csv"), counts="yes,no"
    )  # the imports
    tracemalloc.start()
    (task,) = tc.annotate.agreement(path, counts="yes,no")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (task.ratings, task.fleiss_kappa) == (48_000_000, pytest.approx(2 / 3)) and peak < 10_000_000


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["insult, threat", "threat, insult", "none", "none"], []),
        (["insult;threat", "insult", "threat", "threat"], []),
        (["insult+threat", "threat+insult", "none", "none"], []),
        (["insult threat", "insult", "threat", "threat"], []),
        (["3,10", "3,1", "0", "3"], []),
        (["0,1", "0", "1", "1"], []),
        (["['insult']", "['insult']", "[]", "[]"], []),
        (
            ["['insult', 'threat']", "['insult', 'slur']", "['slur', 'threat']", "['none']"],
            ["--votes", "kind"],
        ),
    ],
)
def test_several_labels_are_refused_as_such(curate, table, cells, options):
    path = table(
        "item,annotator,kind", [[n if options else n // 2, "ab"[n % 2], cell] for n, cell in enumerate(cells)]
    )
    refusal = curate("annotate", "agreement", path, *options, ok=False).stderr
    assert "has several labels in one answer" in refusal and "--votes" not in refusal


def test_a_column_may_name_each_rows_task(curate, table):
    rude = [
        [n, who, "rude", vote]
        for n, votes in enumerate(VOTES)
        for who, vote in zip("abc", votes, strict=True)
    ]
    kind = [[n, who, "kind", "xy"[n % 2]] for n in range(len(VOTES)) for who in "abc"]
    path = table("item,annotator,question,label", [*rude, *kind])
    asked = curate("annotate", "agreement", path, ok=False)
    kappas = {row["task"]: row["fleiss_kappa"] for row in curate(*asked.suggestion, "--json").rows}
    assert kappas == {"rude": pytest.approx(KAPPA), "kind": 1}
    assert (
        "'question' may name each row's task"
        in curate("-w", path.parent / "new", "import", path, "--text", "item", ok=False).stderr
    )


def test_a_value_that_no_rating_has_is_pointed_out(curate, table):
    path = table("a,b,c", VOTES)
    said = curate("annotate", "agreement", path, "--votes", "a,b,c", "--map", "toxik=clean").stderr
    assert "No rating is 'toxik'" in said


def test_an_exports_lists_are_counts(table, tmp_path):
    path = table("text,a,b,c", [[f"post {'xyzuvwq'[n] * 9}", *votes] for n, votes in enumerate(VOTES)])
    tc.import_(tmp_path / "new", "table", path, votes="a,b,c", split="train")
    tc.export(tmp_path / "new", tmp_path / "out", keep_splits=True, format="csv")
    (found,) = tc.annotate.agreement(tmp_path / "out/data/train.csv", votes="label_votes")
    assert found.fleiss_kappa == pytest.approx(KAPPA)


def test_a_class_may_have_a_comma_in_its_name(table):
    rows = [[1, "a", "yes, a lot"], [1, "b", "yes, a lot"], [2, "a", "no"], [2, "b", "no"]]
    assert tc.annotate.agreement(table("item,annotator,rude", rows))[0].fleiss_kappa == 1


def test_only_the_label_is_a_task_and_row_numbers_are_no_items(curate, table):
    rows = per_rating(lambda item, who, vote: [f"v{item // 4}", f"c{item}", who, vote, item % 2, ""])
    rows[4][-1] = "hard to hear"
    path = table("id,video_id,clip_id,WorkerId,label,sure,notes", [[n, *row] for n, row in enumerate(rows)])
    asked = curate("annotate", "agreement", path, ok=False)
    assert asked.suggestion[-2:] == ["--id", "clip_id"]
    done = curate(*asked.suggestion, "--json")
    assert [(row["task"], row["fleiss_kappa"]) for row in done.rows] == [("label", pytest.approx(KAPPA))]
    assert "ignored id, video_id, sure, notes" in done.stderr
    assert tc.annotate.agreement(path, "notes", id="clip_id")[0].single_rating_items == 1


def test_columns_that_may_or_may_not_be_tasks_are_asked_about(curate, table):
    path = table("item,rater,rude,sure", per_rating(lambda item, who, vote: [item, who, vote, item % 2]))
    assert curate("annotate", "agreement", path, ok=False).suggestion[3:] == [
        "--task",
        "rude",
        "--task",
        "sure",
    ]
    assert tc.annotate.agreement(path, "rude")[0].fleiss_kappa == pytest.approx(KAPPA)


@pytest.mark.parametrize("files", [1, 3])
def test_an_id_that_is_only_a_position_is_refused(curate, table, files):
    """Each annotator saw the texts in an order of their own."""
    rows = [
        [place, f"text {(place + n) % 7}", f"p{n}", VOTES[(place + n) % 7][n]]
        for n in range(3)
        for place in range(7)
    ]
    paths = [table("id,text,annotator,label", rows[n::files], f"{n}.csv") for n in range(files)]
    asked = curate("annotate", "agreement", *paths, ok=False)
    assert "has several texts" in asked.stderr
    assert curate(*asked.suggestion, "--json").rows[0]["fleiss_kappa"] == pytest.approx(KAPPA)


def test_several_columns_may_name_the_item(table):
    path = table("talk_id,turn,who,label", per_rating(lambda item, *rest: [item // 3, item % 3, *rest]))
    with pytest.raises(tc.CurateError, match="--id"):
        tc.annotate.agreement(path, annotator="who")
    (task,) = tc.annotate.agreement(path, id=["talk_id", "turn"], annotator="who")
    assert task.fleiss_kappa == pytest.approx(KAPPA)


def test_one_hot_columns_are_counts_that_keep_their_annotator(table):
    rows = per_rating(lambda item, who, vote: [item, who, int(vote == T), int(vote == C)])
    path = table("item,annotator,level.1,level.-1", rows)
    (task,) = tc.annotate.agreement(path, counts="level=level.1,level.-1")
    assert (task.fleiss_kappa, task.annotators) == (pytest.approx(KAPPA), 3)
    assert [entry.name for entry in task.classes] == ["1", "-1"]


def test_a_word_among_numbers_is_missing_or_a_class_as_the_user_says(curate, table):
    rows = [[1, "a", 1, "None"], [1, "b", 1, "mild"], [1, "c", "None", "None"]]
    command = (
        "annotate",
        "agreement",
        table("item,annotator,level,kind", rows),
        "--task",
        "level",
        "--task",
        "kind",
    )
    asked = curate(*command, ok=False)
    assert [row["ratings"] for row in curate(*asked.suggestion, "--json").rows] == [2, 3]
    assert [row["ratings"] for row in curate(*command, "--missing", "none", "--json").rows] == [2, 0]
    assert [row["ratings"] for row in curate(*command, "--map", "level:None=0", "--json").rows] == [3, 3]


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
    (task,) = tc.annotate.agreement(
        shared_data / "raters/hatecheck/all_annotations.csv",
        votes=",".join(f"label_{n}" for n in range(1, 11)),
    )
    assert (round(task.fleiss_kappa, 4), task.annotators) == (0.9285, 10)


def test_mechanical_turks_results(table):
    def cells(item, worker, vote):
        return [f"H{item}", f"A{item}{worker}", worker, "$0.05", "Approved", f"text {item}", vote]

    header = "HITId,AssignmentId,WorkerId,Reward,AssignmentStatus,Input.text,Answer.toxicity"
    (task,) = tc.annotate.agreement(table(header, per_rating(cells)), "Answer.toxicity", id="HITId")
    assert (task.task, task.fleiss_kappa) == ("Answer.toxicity", pytest.approx(KAPPA))
