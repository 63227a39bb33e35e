"""From a file to a workspace in one command. The tables are synthetic, in the layouts of public datasets."""

import json

import pytest

import toxcurate as tc
from tests.datasets.importing.tables import rows
from toxcurate.tables import write_table

DAVIDSON = """,count,hate_speech,offensive_language,neither,class,tweet
0,3,0,0,3,2,a calm morning
1,3,0,3,0,1,"you fool, you clown"
2,3,2,1,0,0,go back you vermin
5,6,0,4,2,1,what a stupid take
7,3,0,1,2,2.0,nice bird there
"""
OLID = """id\ttweet\tsubtask_a\tsubtask_b\tsubtask_c
86426\t@USER you are a fool\tOFF\tTIN\tIND
90194\tthey are all vermin\tOFF\tTIN\tGRP
16820\tlovely weather\tNOT\tNULL\tNULL
62688\tdamn this rain\tOFF\tUNT\tNULL
43605\tgood game\tNOT\tNULL\tNULL
97670\toh crap\tOFF\tUNT\tNULL
"""
ETHOS = 'comment;isHate\nthey are vermin;1.0\n"calm; kind";0.0\nmostly bad;0.8333\nwho knows;0,5\nmild;0.25\n'
MULTI_HATE_CLIP = """Video_ID\tMajority_Voting\tLabel\tTarget_Victim\tComponent\tDuration
Abcdefghij0\tNormal\t['Normal', 'Normal']\t[]\t[]\t[]
-bcdefghi_0\tOffensive\t['Offensive', 'Normal', 'Offensive']\t['Woman', 'Man']\t['Audio']\t[(2, 10)]
Cbcdefghij0\tHateful\t['Hateful', 'Hateful']\t['Man']\t['Transcript', 'Audio']\t[(0, 4)]
Dbcdefghij0\tNormal\t['Counter Narrative', 'Normal']\t[]\t[]\t[]
"""


@pytest.fixture
def imported(curate, tmp_path):
    """Runs `import` on a new folder, and returns its workspace. `imported.rows` has the outcomes."""
    opened = []

    def imported(*arguments):
        imported.rows = curate("-w", tmp_path / "new", "import", *arguments, "--json").rows
        opened.append(tc.Workspace(tmp_path / "new"))
        return opened[-1]

    yield imported
    for workspace in opened:
        workspace.close()


def votes(workspace, task):
    return {text: json.loads(given)[task] for text, given in rows(workspace, "text", "_votes")}


@pytest.mark.parametrize("labels", [(), ("--label", "class")])
def test_counts_name_the_classes_in_their_order_and_reach_the_export(
    curate, imported, write, tmp_path, labels
):
    options = [
        write("labeled_data.csv", DAVIDSON),
        "--counts",
        "hate_speech,offensive_language,neither",
        *labels,
    ]
    if labels:  # nothing says that the class 0 is hate_speech
        options = curate("-w", tmp_path / "new", "import", *options, ok=False).suggestion[3:]
    workspace = imported(*options, "--id", "Unnamed: 0")
    ((task, classes),) = workspace.recipe.allowed_answers.items()
    assert classes == ("hate_speech", "offensive_language", "neither")
    curate(workspace, "export", tmp_path / "out")
    exported = tc.read_dataset(tmp_path / "out").rows.set_index("published_id")
    assert (exported.loc["5", task], list(exported.loc["5", f"{task}_votes"])) == (
        "offensive_language",
        [0, 4, 2],
    )
    for again in (options, options[:1]):
        imported(*again)
        assert imported.rows[0]["status"] == "skipped"


def test_levels_and_labels_in_other_files(imported, write):
    tables = [
        write("olid-training-v1.0.tsv", OLID),
        write("testset-levelb.tsv", "id\ttweet\n12\tidiot\n"),
        write("testset-levela.tsv", "id\ttweet\n11\tidiot\n12\tidiot\n13\tfine\n"),
    ]
    first = write("labels-levela.csv", "13,NOT\n12,OFF\n11,OFF\n")
    second = write("labels-levelb.csv", "12,TIN\n")
    options = ["--label", "subtask_a,subtask_b,subtask_c"]
    with pytest.raises(AssertionError, match="unclear which task"):
        imported(*tables, *options, "--labels-from", first)
    options += ["--labels-from", f"subtask_a={first}", "--labels-from", f"subtask_b={second}"]
    workspace = imported(*tables, *options)
    assert not any(task.only_if for task in workspace.recipe.tasks)
    found = rows(workspace, "published_id", "subtask_a", "subtask_b", "subtask_c", "published_split")
    assert len(found) == 9 and found[:5] == [
        ("11", "OFF", None, None, "test"),
        ("12", "OFF", "TIN", None, "test"),
        ("13", "NOT", None, None, "test"),
        ("16820", "NOT", None, None, "train"),
        ("43605", "NOT", None, None, "train"),
    ]
    imported(*tables, *options)
    assert {row["status"] for row in imported.rows} == {"skipped"}
    recipe = workspace.root / "curate.toml"
    recipe.write_text(
        recipe.read_text().replace(
            'question = "subtask_b"', 'question = "b"\nonly_if = { subtask_a = "OFF" }'
        )
    )
    workspace = imported(write("mended.csv", "id,subtask_a\n86426,NOT\n"))
    assert ("86426", "NOT", None) in rows(workspace, "published_id", "subtask_a", "subtask_b")
    (refused,) = tc.import_(workspace, "table", write("a.csv", "text,subtask_a,subtask_b\nx,NOT,TIN\n"))
    assert "line 2: subtask_b applies only if subtask_a is OFF" in refused.detail


def test_a_share_is_a_soft_label_and_a_tie_is_broken_only_on_request(imported, write):
    workspace = imported(write("Ethos.csv", ETHOS), "--share", "isHate")
    assert imported.rows[0]["no_majority"] == 1
    assert rows(workspace, "text", "is_hate") == [
        ("calm; kind", "0"),
        ("mild", "0"),
        ("mostly bad", "1"),
        ("they are vermin", "1"),
    ]
    assert votes(workspace, "is_hate")["mild"] == {"0": 0.75, "1": 0.25}
    imported(write("Ethos.csv", ETHOS), "--map", "0.5=1")
    assert len(rows(workspace, "text")) == 4
    imported(write("Ethos.csv", ETHOS), "--ties", "1")
    assert ("who knows", "1") in rows(workspace, "text", "is_hate")


def test_video_ids_become_youtubes_sources_once_the_site_is_stated(imported, write):
    options = write("valid.tsv", MULTI_HATE_CLIP), "--label", "hate=Majority_Voting", "--votes", "Label"
    workspace = imported(*options)
    assert (workspace.recipe.unit, workspace.recipe.task_names) == ("utterance", ("hate",))
    assert rows(workspace, "url") == [(None,)] * 4 and "--site youtube" in imported.rows[0]["detail"]
    imported(*options, "--site", "youtube")
    found = rows(workspace, "source", "hate", "_votes", "published_split")
    assert len(found) == len(list(tc.list_sources(workspace))) == 4
    assert found[0] == (
        "youtube--bcdefghi_0",
        "Offensive",
        '{"hate":{"Normal":1,"Offensive":2}}',
        "validation",
    )


@pytest.mark.parametrize("name", ["hasoc.tsv", "hasoc.xlsx", "hasoc.jsonl", "hasoc.parquet"])
def test_only_named_columns_are_tasks_and_the_authors_own_id_is_kept(imported, tmp_path, name):
    table = [
        ("1123757263427186690", "you fool", "HOF", "OFFN", "hasoc_2020_en_1", "1"),
        ("1123733301397733380", "good day", "NOT", "NONE", "hasoc_2020_en_2", "2"),
    ]
    write_table(tmp_path / name, ["tweet_id", "text", "task_1", "task_2", "ID", "batch"], table)
    workspace = imported(tmp_path / name, "--label", "task_1", "--label", "task_2", "--id", "ID")
    assert rows(workspace, "published_id", *workspace.recipe.task_names) == [
        ("hasoc_2020_en_1", "HOF", "OFFN"),
        ("hasoc_2020_en_2", "NOT", "NONE"),
    ]


@pytest.mark.parametrize(
    "ids",
    [
        ("1123757263427186690", "1123733301397733381"),
        ("UgxKREWxIgDrw8w2e_Z4AaABAg", "Ugz1"),
        ("eew5j0j", "ed2mah1"),
        ("24198545_gab", "1179055004553900032_twitter"),
    ],
)
def test_a_platforms_ids_and_links_are_not_stored(imported, write, ids):
    lines = [f"{id},text {n},{n},https://x.com/some_name/status/{n}" for n, id in enumerate(ids)]
    workspace = imported(write("posts.csv", "\n".join(["id,text,label,url", *lines])))
    assert "were not kept" in imported.rows[0]["detail"]
    stored = "\n".join(workspace.db.iterdump())
    assert not any(secret in stored for secret in (*ids, "some_name"))


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ("text,a,b,c\none,yes,yes,no\ntwo,no,no,\nthree,yes,no,NA\n", ("--votes", "rude=a,b,c")),
        ("text,yes,no\none,2,1\ntwo,0,2\nthree,1,1\n", ("--counts", "rude=yes,no")),
        ("text,rude\none,yes;yes;no\ntwo,no;no\nthree,yes;no\n", ("--votes", "rude")),
        (
            "id,text,annotator,rude\n1,one,a,yes\n2,one,b,yes\n3,one,c,no\n4,two,a,no\n5,two,b,no\n"
            "6,three,a,yes\n7,three,c,no\n",
            ("--label", "rude", "--column", "id="),
        ),
        (
            "id,text,annotator,rude\n1,one,a,yes\n1,,b,yes\n1,,c,no\n1,,A,no\n2,two,a,no\n2,two,b,no\n"
            "3,three,a,yes\n3,three,c,no\n",
            ("--label", "rude"),
        ),
    ],
)
def test_each_shape_of_raters_gives_the_same_votes(imported, write, table, named):
    workspace = imported(write("rated.csv", table), *named)
    assert (imported.rows[0]["added"], imported.rows[0]["no_majority"]) == (3, 1)
    assert votes(workspace, "rude") == {"one": {"no": 1, "yes": 2}, "two": {"no": 2}}
    assert workspace.db.execute("SELECT count(*) FROM annotators").fetchone()[0] == 0


@pytest.mark.parametrize(
    ("table", "named", "message"),
    [
        ("text,mood\na,glad\nb,sad\n", (), "--label mood"),
        ("words,label\na,1\nb,0\n", (), "--text words"),
        ("text,label\na,1\nb,0\n", ("--text", "twet"), "twet"),
        ("text,label\na,1\nb,0\n", ("--label", "lable"), "lable"),
        ("text,label\na,1\nb,1\n", (), "label has 1"),
        ("text,tags\na,['x']\nb,['y']\n", ("--label", "tags"), "several labels"),
        ('text,tags\na,"[[1, 0], [0, 1]]"\n', ("--votes", "tags"), "lists within a list"),
        ("text,label\na,0.2\nb,0.75\n", (), "with --share"),
        ("text,label\na,x\nb,y\nc,z\n", ("--map", "z=skip"), "--missing"),
        ("text,label\na,1\nb,0\n", ("--site", "bitchute"), "a column of addresses"),
        ("text,label\na,1\nb,0\n", ("--column", "colour=label"), "cannot hold 'colour'"),
        ("text,label\na,1\nb,0\n", ("--keep", "topic"), "no column 'topic'"),
        ("text,label,start,end,url\na,1,5,2,x\nb,0,0,1,y\n", (), "ends before it starts"),
        (f"text,label\na,{'x' * 201}\nb,y\n", (), "up to 200 characters"),
        ("video_id,start,end,label\n#NAME?,0,4,0\n#NAME?,5,9,1\n", (), "taken for a formula"),
        ("id,text,label\n1.23160E+18,a,0\n1.23160E+18,b,1\n", (), "rounded"),
    ],
)
def test_a_table_that_cannot_be_read_leaves_no_workspace(curate, write, tmp_path, table, named, message):
    refused = curate("-w", tmp_path / "new", "import", write("a.csv", table), *named, ok=False)
    assert message in refused.stderr and not (tmp_path / "new").exists()


def test_a_row_may_lack_some_of_the_tasks(workspace, write):
    tc.import_(workspace, "table", write("a.csv", "text,severity,sentiment\na,2,\nb,NULL,neutral\nc,,\n"))
    assert rows(workspace, "text", "toxicity", "severity", "sentiment") == [
        ("a", "toxic", "2", None),
        ("b", None, None, "neutral"),
    ]


QUESTIONS = "comment;violence;gender\nhit them;1;0.75\nthey are silly;0;0.8\nburn it;0.6;0\nfine;0;0.25\n"


def test_shares_without_a_task_are_a_task_each(curate, imported, write):
    path = write("multi.csv", QUESTIONS)
    workspace = imported(path, "--share", "violence,gender")
    assert rows(workspace, "text", "violence", "gender") == [
        ("burn it", "1", "0"),
        ("fine", "0", "0"),
        ("hit them", "1", "1"),
        ("they are silly", "0", "1"),
    ]
    first = curate("annotate", "resolve", path, "--share", "violence,gender", "--json").rows[0]
    assert (first["violence"], first["gender"]) == ("1", "1")
    with pytest.raises(tc.CurateError, match="line 2: the shares of harm's classes do not add up"):
        tc.annotate.resolve_table(path, shares="harm=violence,gender")


def test_a_file_of_labels_may_have_a_row_per_rater(imported, write):
    texts = write("comments.tsv", "rev_id\tcomment\n2232.0\tyou fool\n4216.0\tthank you\n")
    given = {2232: "110", 4216: "000"}
    lines = [f"{id}.0\t{70 + n}\t{vote}\n" for id, cast in given.items() for n, vote in enumerate(cast)]
    ratings = write("annotations.tsv", "".join(["rev_id\tworker_id\ttoxicity\n", *lines]))
    workspace = imported(texts, "--id", "rev_id", "--label", "toxicity", "--labels-from", ratings)
    assert rows(workspace, "text", "toxicity") == [("thank you", "0"), ("you fool", "1")]
    assert votes(workspace, "toxicity")["you fool"] == {"0": 1, "1": 2}


def test_a_task_with_one_class_says_what_to_do(write, tmp_path):
    with pytest.raises(tc.CurateError, match=r"rude has 1\. Import these rows together with"):
        tc.import_(tmp_path / "new", "table", write("one.csv", "text,rude\nyou fool,yes\n"), labels="rude")
