import pytest

import toxcurate as tc
from tests.records import all_sources, items_of
from tests.youtube import BOT_CHECK, EMPTY, REMOVED

VIDEO = "abcdefghijk"
COMMENTS = [
    {"id": "c1", "text": "padam semma", "author": "@Kavi_Arasu", "author_id": "UCkavi"},
    {"id": "c2", "text": "padam semma", "author": "Meena Devi", "author_id": "UCmeena"},
    {"id": "c3", "text": "@kavi_arasu, @Meena Devi illa", "author": "@Kavi_Arasu", "author_id": "UCkavi"},
    {"id": "c4", "text": " "},
]


@pytest.fixture
def workspace(make_workspace):
    return make_workspace("dravidian-sentiment")


def texts(workspace):
    return [item.text for source in all_sources(workspace) for item in items_of(workspace, source.id)]


def test_comments_become_items_and_names_are_not_stored(
    curate, workspace, make_workspace, youtube, videos, stored_bytes
):
    url = youtube.add(VIDEO, videos[0], comments=COMMENTS, comment_count=4)
    [row] = curate(workspace, "scrape", url, "--json").rows
    items = items_of(workspace, row["source"])
    assert [item.text for item in items] == ["padam semma", "padam semma", "@user, @user illa"]
    assert items[0].speaker == items[2].speaker != items[1].speaker
    assert not any(name in stored_bytes(workspace).lower() for name in (b"kavi", b"meena"))
    assert tc.scrape(workspace, [url])[0].status == "skipped"
    assert (youtube.asked(VIDEO), youtube.site.requests) == (1, [])
    elsewhere = make_workspace("dravidian-sentiment")
    tc.scrape(elsewhere, [url])
    again = items_of(elsewhere, row["source"])
    assert [item.id for item in again] == [item.id for item in items] and again[0].speaker != items[0].speaker


def test_a_list_far_below_the_sites_count_is_kept_and_completed(workspace, youtube):
    url = youtube.add(VIDEO, comments=COMMENTS[:1], comment_count=40)
    [outcome] = tc.scrape(workspace, [url])
    assert (outcome.status, outcome.reason, len(texts(workspace))) == ("failed", "incomplete-comments", 1)
    youtube.add(VIDEO, comments=COMMENTS)
    assert tc.scrape(workspace, [url])[0].counts == {"comments": 2}


@pytest.mark.parametrize(("fault", "following"), [(EMPTY, None), (503, None), (429, "not-tried")])
def test_a_page_that_fails_costs_none_of_those_before_it(workspace, youtube, fault, following):
    url = youtube.add(VIDEO, comments=[{"id": f"c{n}", "text": f"number {n}"} for n in range(25)])
    youtube.faults[VIDEO, 2] = fault
    first, second = tc.scrape(workspace, [url, youtube.add("b" * 11, comments=COMMENTS)])
    assert (first.reason, first.counts, second.reason) == ("incomplete-comments", {"comments": 20}, following)
    youtube.faults.clear()
    assert tc.scrape(workspace, url)[0].counts == {"comments": 5}


def test_comments_need_no_stream_but_a_video_that_is_gone_has_none(workspace, youtube):
    urls = [youtube.refuse(VIDEO, BOT_CHECK, comments=COMMENTS), youtube.refuse("b" * 11, REMOVED)]
    assert [(o.status, o.reason) for o in tc.scrape(workspace, urls)] == [
        ("done", None),
        ("failed", "removed"),
    ]


def test_a_cap_is_not_a_short_list_and_can_be_raised(workspace, youtube):
    url = youtube.add(VIDEO, comments=COMMENTS, comment_count=40)
    outcomes = [tc.scrape(workspace, [url], tc.ScrapeOptions(max_comments=most))[0] for most in (2, 1, 3)]
    assert [outcome.counts.get("comments") for outcome in outcomes] == [2, None, 1]
    assert "failed" not in [outcome.status for outcome in outcomes]


def test_what_has_no_comments_says_so(workspace, youtube, videos):
    outcomes = tc.scrape(workspace, [youtube.add(VIDEO), videos[0]])
    assert [outcome.reason for outcome in outcomes] == ["no-comments", "not-comments"]


def test_a_table_gives_a_source_for_each_video_and_may_grow(workspace, tmp_path, stored_bytes):
    table = tmp_path / "comments.csv"
    rows = (
        f'Video ID;Author;Comment;Profile\n{VIDEO};Kavi;"two\nlines";/kavi\n;Meena;@Kavi semma;\n;Ravi;NA;\n'
    )
    table.write_text(rows)
    outcomes = tc.scrape(workspace, [table], site="youtube")
    assert (outcomes[0].subject, [o.counts["comments"] for o in outcomes]) == (f"youtube-{VIDEO}", [1, 2])
    table.write_text(rows + ";Ravi;NA;\n;Ravi;one;two;three\n")
    assert [outcome.reason for outcome in tc.scrape(workspace, [table])] == [
        "bad-row",
        "already-scraped",
        None,
    ]
    assert texts(workspace) == ["two\nlines", "@user semma", "NA", "NA"]
    assert b"kavi" not in stored_bytes(workspace).lower()


def test_a_list_that_counts_comments_is_asked_about(curate, workspace, youtube, tmp_path):
    (tmp_path / "videos.csv").write_text(f"url,comments\n{youtube.add(VIDEO, comments=COMMENTS[:1])},1\n")
    asked = curate(workspace, "scrape", tmp_path / "videos.csv", ok=False)
    assert texts(workspace) == []
    curate(*asked.suggestion)
    assert texts(workspace) == ["padam semma"]


def test_notes_beside_the_comments_are_asked_about(curate, workspace, tmp_path):
    (tmp_path / "a.csv").write_text("comment,body\nchecked,what a fine song\nchecked,the hero is a fool\n")
    asked = curate(workspace, "scrape", tmp_path / "a.csv", ok=False)
    assert (asked.suggestion[-2:], texts(workspace)) == (["--column", "text=body"], [])
    curate(*asked.suggestion)
    assert texts(workspace) == ["what a fine song", "the hero is a fool"]


@pytest.mark.parametrize(
    ("columns", "cells", "has_address"),
    [
        ("video", VIDEO, False),
        ("youtube_id", VIDEO, True),
        ("video,site", f"{VIDEO},BitChute", False),
        ("video,Platform", f"{VIDEO},YouTube", True),
    ],
)
def test_a_comments_video_has_an_address_only_where_its_site_is_stated(
    workspace, tmp_path, columns, cells, has_address
):
    (tmp_path / "a.csv").write_text(f"text,{columns}\nsemma,{cells}\n")
    tc.scrape(workspace, tmp_path / "a.csv")
    assert [source["url"] for source in tc.list_sources(workspace)] == [
        f"https://www.youtube.com/watch?v={VIDEO}" if has_address else None
    ]


@pytest.mark.parametrize("text", [f"video,text\n{VIDEO},\n", f"video,author,review\n{VIDEO},Kavi,semma\n"])
def test_comments_without_their_text_are_not_taken_for_a_list(workspace, youtube, tmp_path, text):
    (tmp_path / "comments.csv").write_text(text)
    assert tc.scrape(workspace, [tmp_path / "comments.csv"])[0].reason == "unclear"
    assert not youtube.watched
