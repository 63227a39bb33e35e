import csv

import numpy as np
import pytest

import toxcurate as tc

CLEAN = """item,annotator,toxicity,severity
1,a,toxic,2
1,b,toxic,1
1,c,toxic,0
2,a,non-toxic,0
2,b,non-toxic,0
2,c,toxic,
3,a,non-toxic,0
3,b,toxic,10
"""


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "ratings.csv"
        path.write_text(text, encoding=encoding)
        return path

    return write


def test_agreement_prints_a_line_per_task_without_a_workspace(curate, table):
    rows = curate("annotate", "agreement", table(CLEAN), "--json").rows
    assert [row["task"] for row in rows] == ["toxicity", "severity"]
    # Observed 4/9; the mean share of "toxic" is 11/18.
    chance = (11 / 18) ** 2 + (7 / 18) ** 2
    assert rows[0]["fleiss_kappa"] == pytest.approx((4 / 9 - chance) / (1 - chance))
    assert rows[0]["krippendorff_alpha"] == pytest.approx(1 - 7 * 4 / 30)
    assert [entry["name"] for entry in rows[1]["classes"]] == ["0", "1", "2", "10"]


def test_resolve_prints_a_line_per_item_and_breaks_no_tie(curate, table):
    result = curate("annotate", "resolve", table(CLEAN), "--json")
    assert [(row["item"], row["toxicity"], row["severity"]) for row in result.rows] == [
        ("1", "toxic", None),
        ("2", "non-toxic", "0"),
        ("3", None, None),
    ]
    assert "1 labelled, 2 unresolved" in result.stderr


def test_the_most_votes_are_not_a_majority(table):
    rows = "".join(f"1,{name},{label}\n" for name, label in zip("abcd", "xxyz", strict=True))
    (resolution,) = tc.annotate.resolve_table(table("item,annotator,task\n" + rows))
    assert (resolution.classes, resolution.votes) == ({"task": None}, {"task": {"x": 2, "y": 1, "z": 1}})


def test_a_table_as_people_save_it_gives_the_same_result(table):
    expected = tc.annotate.agreement(table(CLEAN)), tc.annotate.resolve_table(table(CLEAN))
    messy = CLEAN.replace("item,annotator", "Item ID,Rater").replace("1,b,toxic,1", "1,B, TOXIC ,1.0")
    messy = messy.replace("2,b,non-toxic", "2,b,Non Toxic").replace("2,c,toxic,", "2,c,toxic,NA")
    path = table("Ratings of May\n\n" + messy.replace(",", ";") + ";;;\n", "utf-16")
    measured = tc.annotate.agreement(path), tc.annotate.resolve_table(path)
    assert measured == expected


def test_row_numbers_without_a_heading_are_no_task(table):
    numbered = "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines()))
    assert tc.annotate.agreement(table(numbered)) == tc.annotate.agreement(table(CLEAN))


def test_negative_numbers_stay_apart_from_positive_ones(table):
    (task,) = tc.annotate.agreement(
        table("item,annotator,level\n1,a,-1\n1,b,1\n2,a,-1.0E+00\n2,b,-1\n3,a,0\n3,b,-0\n")
    )
    assert [(entry.name, round(entry.share * 6)) for entry in task.classes] == [("-1", 3), ("0", 2), ("1", 1)]


def test_only_the_first_of_an_annotators_repeats_counts(curate, table):
    result = curate("annotate", "agreement", table(CLEAN + "3,b,non-toxic,0\n4,a,toxic,1\n"), "--json")
    assert result.rows[0]["fleiss_kappa"] == tc.annotate.agreement(table(CLEAN))[0].fleiss_kappa
    assert "1 item with one rating, and 1 repeat of" in result.stderr


def test_one_class_gives_null_and_says_why(curate, table):
    result = curate(
        "annotate", "agreement", table("item,annotator,toxicity,severity\n1,a,0\n1,b,0\n"), "--json"
    )
    assert [(row["fleiss_kappa"], row["krippendorff_alpha"]) for row in result.rows] == [(None, None)] * 2
    assert "same class" in result.rows[0]["undefined"]
    assert "undefined" in result.stderr


def test_ordinal_alpha_takes_its_order_from_numbers_or_from_the_option(curate, table):
    numbers = "item,annotator,level\n1,a,0\n1,b,1\n2,a,2\n2,b,2\n3,a,0\n3,b,0\n4,a,1\n4,b,2\n"
    (nominal,) = tc.annotate.agreement(table(numbers))
    (ordinal,) = tc.annotate.agreement(table(numbers), ordinal={"level": ()})
    words = table(numbers.replace(",0\n", ",low\n").replace(",1\n", ",mid\n").replace(",2\n", ",high\n"))
    (row,) = curate("annotate", "agreement", words, "--ordinal", "level=low, mid,high", "--json").rows
    assert row["krippendorff_alpha"] == ordinal.krippendorff_alpha > nominal.krippendorff_alpha
    assert "give their order" in curate("annotate", "agreement", words, "--ordinal", "level", ok=False).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,task\n1,x\n", "annotator"),
        ("item,annotator\n1,a\n", "No column is known to hold a task"),
        ("item,annotator,task\n", "no rows"),
        ("item,annotator,task\n1,a,x\n,b,x\n", "line 3"),
        ("item,annotator,task\n1,a,x\n1,b,x,y\n", "line 3"),
        ("item,annotator,task\n1,a,1\n1,b,1,5\n", "line 3"),
        ("item,annotator,task\n1,a,1\n1,b,#REF!\n", "line 3"),
        ("item,annotator,text\n" + "".join(f"{n},a,text {n}\n" for n in range(101)), "--task"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(curate, table, text, message):
    assert message in curate("annotate", "agreement", table(text), ok=False).stderr


def test_breakdowns_come_on_request(curate, table):
    arguments = "annotate", "agreement", table(CLEAN), "--task", "Toxicity", "--json", "--by"
    assert [row["class"] for row in curate(*arguments, "class").rows] == ["non-toxic", "toxic"]
    assert [row["first"] + row["second"] for row in curate(*arguments, "pair").rows] == ["ab", "ac", "bc"]


def test_dawid_skene_sees_through_annotators_who_guess(table):
    generator = np.random.default_rng(0)
    truths = generator.integers(0, 3, 300)
    lines = ["item,annotator,task"]
    for name, skill in enumerate([0.95, 0.95, 0.1, 0.1, 0.1]):
        given = np.where(generator.random(300) < skill, truths, generator.integers(0, 3, 300))
        lines += [f"{item},{name},{label}" for item, label in enumerate(given)]
    path = table("\n".join(lines))
    right = {
        method: np.mean(
            [r.classes["task"] == str(truths[int(r.item)]) for r in tc.annotate.resolve_table(path, method)]
        )
        for method in ("majority", "dawid-skene")
    }
    assert right["dawid-skene"] > 0.93 > 0.8 > right["majority"]


def test_dawid_skene_leaves_a_true_tie_and_an_unrated_item_unresolved(table):
    resolutions = tc.annotate.resolve_table(table("item,annotator,task\n1,a,x\n1,b,y\n2,a,\n"), "dawid-skene")
    assert [r.classes["task"] for r in resolutions] == [None, None]


def test_dawid_skene_never_overrules_a_unanimous_panel_of_a_small_table(table):
    rows = [f"{item},{name},{'y' if item == 0 else 'x'}" for item in range(30) for name in "abc"]
    resolutions = tc.annotate.resolve_table(table("\n".join(["item,annotator,task", *rows])), "dawid-skene")
    assert [r.classes["task"] for r in resolutions] == ["y"] + ["x"] * 29


@pytest.mark.parametrize(("name", "least"), [("duck", 0.89), ("product", 0.93)])
def test_dawid_skene_on_crowd_answers(shared_data, name, least):
    truths = dict(csv.reader((shared_data / "raters" / name / "truth.csv").read_text("utf-8").splitlines()))
    resolutions = tc.annotate.resolve_table(shared_data / "raters" / name / "answer.csv", "dawid-skene")
    assert np.mean([r.classes["answer"] == truths[r.item] for r in resolutions]) >= least


def test_a_class_is_one_class_however_its_letters_are_composed(table):
    spellings = ["\u095bहर", "ज\u093cहर", "caf\u00e9", "cafe\u0301"]
    rows = "".join(f"{n // 2},{'ab'[n % 2]},{name}\n" for n, name in enumerate(spellings))
    (task,) = tc.annotate.agreement(table(f"item,annotator,kind\n{rows}"))
    assert (task.fleiss_kappa, len(task.classes)) == (1, 2)
