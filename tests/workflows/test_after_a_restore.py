"""An older curate.db is put back, and the same synthetic recordings or rows are added again."""

import csv
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.command import configure, run_curate
from tests.datasets.annotated import contents
from tests.datasets.synthetic import sentence
from tests.subtitled import make_subtitled, vote
from tests.web import serve_site
from tests.workspace.test_formats import FORMATS, restore
from tests.youtube import canned_youtube
from toxcurate.datasets.reading import read_dataset
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.corrections import tested_spans as once_tested_spans

pytestmark = pytest.mark.slow

RECORDINGS = 8


def words_of(number):
    rng = random.Random(number)
    return [sentence(rng, 6) + "." for _ in range(2)]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    return [
        make_subtitled(folder / f"talk-{n}.wav", [(0.5, 2, words_of(n)[0]), (3.5, 5, words_of(n)[1])], seed=n)
        for n in range(RECORDINGS)
    ]


class Project:
    """A workspace that is closed between commands, as a user's is."""

    def __init__(self, workspace):
        configure(workspace, split={"ratios": [50, 10, 40]}).close()
        self.root, self.scratch, self._files = workspace.root, workspace.root.parent, 0

    def curate(self, *arguments, **options):
        return run_curate("-w", self.root, *arguments, **options)

    def new_path(self, suffix=""):
        self._files += 1
        return self.scratch / f"file{self._files}{suffix}"

    def items(self):
        return self.curate("list", "items", "--json").rows

    def add(self, *files):
        """Collects the recordings, and gives each new item three scripted answers."""
        self.curate("run", *files, "--subtitles")
        answered = {row["item"] for row in self.curate("list", "judgments", "--json").rows}
        with Workspace(self.root) as workspace:
            for item in self.items():
                if item["id"] not in answered:
                    vote(
                        workspace,
                        item["id"],
                        [{"toxicity": "toxic" if item["start"] < 2 else "non-toxic"}] * 3,
                    )

    def export(self, *options):
        """The split of each text."""
        self.curate("export", out := self.new_path(), "--all", *options)
        rows = read_dataset(out).rows
        return dict(zip(rows["text"], rows["split"], strict=True))

    def set_flags(self, text, flags):
        (item,) = (item for item in self.items() if item["text"] == text)
        self.curate("edit", "--out", table := self.new_path(".csv"), "--source", item["source"])
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = [row | {"flags": flags} if row["text"] == text else row for row in csv.DictReader(file)]
        write_rows(table, rows)
        self.curate("edit", "--apply", table, "--yes")

    def backup(self):
        self.curate("backup", folder := self.new_path())
        return folder

    def put_back(self, backup):
        shutil.copy(backup / "curate.db", self.root)

    def everything(self):
        return b"".join(contents(self.root).values())


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def project(make_workspace):
    return Project(make_workspace("detoxy"))


@pytest.mark.parametrize("loss", ["older database", "deleted database"])
def test_recordings_keep_their_splits_and_holds(project, recordings, loss):
    backup = project.backup()
    for batch in (recordings[:2], recordings[2:5], recordings[5:]):
        project.add(*batch)
        project.export()
    project.set_flags(held := words_of(3)[0], "do_not_publish")
    before = project.export()
    assert held not in before and set(before.values()) >= {"train", "test"}

    if loss == "older database":
        project.put_back(backup)
    else:
        (project.root / "curate.db").unlink()
        assert "from a backup" in project.curate("status", ok=False).stderr
        run_curate("init", project.root, "--recipe", project.root / "curate.toml")
    # Alone, the test recordings would be spread over all the splits.
    project.add(*(file for n, file in enumerate(recordings) if before[words_of(n)[1]] == "test"))
    assert set(project.export().values()) == {"test"}
    project.add(*recordings)
    assert project.export() == before


def test_a_redaction_and_the_lifting_of_another_come_back(project, recordings):
    backup = project.backup()
    project.add(recordings[0])
    masked, freed = ((item["id"], item["text"].split()[2]) for item in project.items())
    project.curate("redact", *masked)
    project.curate("redact", *freed)
    project.curate("redact", *freed, "--lift")
    project.put_back(backup)
    project.add(recordings[0])
    exported = " ".join(project.export())
    assert masked[1] not in exported and freed[1] in exported
    assert masked[1].encode() not in b"".join(contents(project.root / "ledger").values())


def test_a_video_that_returns_from_a_disk_and_not_its_address_keeps_its_split(project, recordings):
    backup = project.backup()
    with canned_youtube() as youtube:
        urls = [youtube.add(f"abcdefghij{n}", file) for n, file in enumerate(recordings[:4])]
        project.curate("scrape", *urls, "--pause", 0)
    downloads = []
    for source, recording in zip(project.curate("list", "sources", "--json").rows, recordings, strict=False):
        media = project.root / source["media"]
        downloads.append(shutil.copy(media, project.new_path(media.suffix)))
        shutil.copy(recording.with_suffix(".vtt"), downloads[-1].with_suffix(".vtt"))
    project.add(*downloads)
    before = project.export()
    project.put_back(backup)
    project.add(*(file for n, file in enumerate(downloads) if before[words_of(n)[0]] == "test"))
    assert project.export() == {text: split for text, split in before.items() if split == "test"}


def test_a_file_that_returns_from_an_address_keeps_its_id(project, recordings):
    backup = project.backup()
    project.add(recordings[0])
    project.export()
    (source,) = {item["source"] for item in project.items()}
    project.put_back(backup)
    with serve_site() as site:
        project.curate("scrape", site.add("/talk.wav", recordings[0]))
    assert [row["id"] for row in project.curate("list", "sources", "--json").rows] == [source]


def test_a_forgotten_recording_is_gone_before_the_first_command_answers(project, recordings):
    project.add(*recordings[:3])
    project.set_flags(words_of(0)[0], "do_not_publish")
    project.export()
    whole_copy = shutil.copytree(project.root, project.new_path())
    source = project.curate("forget", recordings[0], "--yes", "--json").rows[0]["source"]
    traces = [*words_of(0), *words_of(0)[0].split()[:2], recordings[0].name]
    shutil.copytree(whole_copy, project.root, dirs_exist_ok=True)
    assert words_of(0)[0].encode() in project.everything()

    listed = project.curate("list", "judgments", "--json")
    assert len(listed.rows) == 12 and "Forgot 1 source again" in listed.stderr
    assert not [trace for trace in traces[:2] + traces[-1:] if trace.encode() in project.everything()]
    ledger = b"".join(contents(project.root / "ledger").values())
    assert not [trace for trace in traces if trace.encode() in ledger]
    assert not list(project.root.rglob(source))
    assert project.curate("status", "--json").rows[0]["unfinished_takedowns"] == []
    assert project.curate("scrape", recordings[0], "--json").rows[0]["reason"] == "forgotten"
    assert set(project.export()) == {*words_of(1), *words_of(2)}


def test_a_takedown_that_is_stopped_while_it_is_repeated_shows_nothing(project, recordings, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    project.add(*recordings[:2])
    backup = project.backup()
    project.curate("forget", recordings[0], "--yes")
    project.put_back(backup)
    for step in ("delete_records", "erase_files"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(f"toxcurate.workspace.takedowns.{step}", stop)
            Workspace(project.root)
    assert [item["text"] for item in project.items()] == words_of(1)
    project.curate(*project.curate("status", "--json").rows[0]["next_command"].split()[1:])
    assert words_of(0)[0].encode() not in project.everything()


def imported_clips(project, numbers):
    """Rows that name recordings which are not here yet."""
    rows = [{"file": f"talk-{n}.wav", "text": words_of(n)[0], "toxicity": "toxic"} for n in numbers]
    table = write_rows(project.new_path(".csv"), rows)
    project.curate("import", table, "--text", "text", "--label", "toxicity")
    return table


def test_rows_that_go_back_to_their_stand_in_source_keep_their_splits_and_takedowns(project, recordings):
    table = imported_clips(project, range(RECORDINGS))
    backup = project.backup()
    project.curate("scrape", *recordings)
    assert all(item["source"].startswith("file-") for item in project.items())
    before = project.export()
    for number in range(RECORDINGS):
        if before[words_of(number)[0]] != "test":
            project.curate("forget", recordings[number], "--yes")
    project.put_back(backup)
    project.curate("import", table, "--text", "text", "--label", "toxicity")
    assert project.export() == {text: split for text, split in before.items() if split == "test"}
    assert not [text for text in before if before[text] != "test" and text.encode() in project.everything()]


@pytest.fixture
def comments(make_workspace):
    return Project(make_workspace("dravidian-sentiment"))


def comment_table(path, seed):
    rng = random.Random(seed)
    rows = [{"text": sentence(rng), "sentiment": rng.choice(["positive", "negative"])} for _ in range(60)]
    return write_rows(path, rows)


def test_comments_keep_their_splits(comments):
    first, second = (comment_table(comments.scratch / f"{name}.csv", name) for name in ("first", "second"))
    backup = comments.backup()
    for table in (first, second):
        comments.curate("import", table)
        before = comments.export()
    comments.put_back(backup)
    comments.curate("import", second)
    assert comments.export().items() < before.items()
    comments.curate("import", first)
    assert comments.export() == before


def test_the_comments_of_a_table_that_was_mended_in_place_keep_their_splits(comments):
    table, backup = comment_table(comments.scratch / "rows.csv", 0), comments.backup()
    comments.curate("import", table)
    with table.open("a", encoding="utf-8") as file:
        file.write("a row that was left out at first,positive\n")
    comments.curate("import", table)
    before = comments.export()
    comments.put_back(backup)
    comments.curate("import", table)
    assert comments.export() == before


def test_a_published_test_split_is_remembered(comments):
    table = comment_table(comments.scratch / "rows.csv", 0)
    comments.curate("import", table)
    backup = comments.backup()
    comments.curate("import", table, "--split", "test")
    comments.put_back(backup)
    with Workspace(comments.root) as workspace:
        assert len(once_tested_spans(workspace)) == 60


def places(root):
    with closing(sqlite3.connect(root / "curate.db")) as db:
        return set(db.execute("SELECT item, split FROM placed_items"))


@pytest.mark.parametrize("version", "1234")
def test_the_backup_of_an_older_release_is_put_back_after_upgrading(version, tmp_path):
    root, old = tmp_path / "workspace", tmp_path / "old"
    with restore(FORMATS / version, root) as db:
        query = "SELECT source FROM items JOIN splits ON item = id WHERE split = 'train'"
        (source,) = db.execute(query).fetchone()
    shutil.copytree(root, old)
    run_curate("-w", root, "forget", source, "--yes", ok=None)  # Format 1 names tasks of a lost server.
    labels, before = run_curate("-w", root, "list", "labels", "--json").rows, places(root)
    shutil.copy(old / "curate.db", root)
    assert run_curate("-w", root, "list", "labels", "--json").rows == labels
    assert places(root) == before
    with Workspace(root) as workspace:
        assert workspace.db.execute("SELECT count(*) FROM split_plans").fetchone()[0] == 1


def test_format_4_keeps_its_places_takedowns_and_outputs(tmp_path):
    root = tmp_path / "workspace"
    with restore(FORMATS / "4", root) as db:
        db.execute("INSERT OR REPLACE INTO placements SELECT min(id), 1, 'withheld' FROM items")
        db.execute("INSERT INTO tombstones (source) VALUES ('file-gone')")
        db.execute("INSERT INTO source_aliases VALUES ('youtube-abcdefghijk', 'file-gone')")
        db.execute("INSERT INTO written_folders VALUES ('backup', ?)", [b"../old"])
        (source,) = db.execute("SELECT id FROM sources").fetchone()
    before = places(root)
    shutil.copytree(root, tmp_path / "old")
    run_curate("-w", root, "status")
    assert places(root) == before

    (root / "curate.db").unlink()
    run_curate("init", root, "--recipe", root / "curate.toml")
    (row,) = run_curate("-w", root, "forget", "https://youtu.be/abcdefghijk", "--json").rows
    assert (row["source"], row["already_forgotten"]) == ("file-gone", True)
    with restore(FORMATS / "4", tmp_path / "unrecorded"):
        pass
    shutil.copy(tmp_path / "unrecorded" / "curate.db", root)
    assert run_curate("-w", root, "forget", source, "--yes", "--json").rows[0]["backups"] == [
        str(tmp_path / "old")
    ]


@pytest.mark.parametrize("seed", range(3 * int(os.environ.get("MINDS_TIMES", "1"))))
def test_random_work_and_restores_forget_nothing(project, recordings, seed):
    rng = random.Random(seed)
    number_of = {text: number for number in range(RECORDINGS) for text in words_of(number)}
    backups, splits, held, forgotten = [project.backup()], {}, set(), set()
    actions = ["add", "export", "hold", "lift", "forget", "backup", "restore", "lose the ledger"]
    for action in [*rng.choices(actions, [5, 5, 3, 1, 1, 3, 4, 1], k=25), "restore", "add", "export"]:
        flags = {item["text"]: item["flags"] for item in project.items()}
        assert not forgotten & {number_of[text] for text in flags}
        assert {text for text in flags if "do_not_publish" in flags[text]} == held & flags.keys()
        if action == "add":
            project.add(*rng.sample(recordings, 3))
        elif action == "export" and flags.keys() - held:
            exported = project.export()
            assert exported.keys() == flags.keys() - held
            for text, split in exported.items():
                assert splits.setdefault(number_of[text], split) == split
        elif action == "hold" and flags:
            project.set_flags(text := rng.choice(sorted(flags)), "do_not_publish")
            held.add(text)
        elif action == "lift" and held & flags.keys():
            project.set_flags(text := rng.choice(sorted(held & flags.keys())), "")
            held.remove(text)
        elif action == "forget" and flags:
            forgotten.add(number := number_of[rng.choice(sorted(flags))])
            project.curate("forget", recordings[number], "--yes")
        elif action == "backup":
            backups.append(project.backup())
        elif action == "restore":
            project.put_back(rng.choice(backups))
        elif action == "lose the ledger":
            shutil.rmtree(project.root / "ledger")
    stored = project.everything()
    assert not [text for text, number in number_of.items() if number in forgotten and text.encode() in stored]
