import json
import wave

import pytest

import toxcurate as tc
from tests.datasets.importing.tables import DETOXY, rows
from tests.media import make_audio, make_video
from tests.web import serve_site
from toxcurate.curate.media.probe import probe


def test_media_is_joined_by_name_and_what_is_missing_is_marked(curate, make_workspace, write, tmp_path):
    workspace, root = make_workspace("detoxy"), tmp_path / "corpora"
    for name, seconds in [
        ("iemocap/Ses05F_impro08_M000.wav", 0.5),
        ("other/Ses05F_impro08_M000.wav", 2),
        ("show_3.flac", 1.2),
    ]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        make_audio(root / name, seconds=seconds)
    make_video(root / "talk.mp4", 3)
    path = write("train.csv", DETOXY, "latin-1")
    assert curate(workspace, "import", "detoxy", path, "--json").rows[0]["missing_media"] == 4
    (row,) = curate(workspace, "import", "detoxy", path, "--media-root", root, "--json").rows
    assert (row["added"], row["clips_made"], row["missing_media"]) == (0, 3, 1)

    def seconds(clip):
        with wave.open(str(workspace.path(clip))) as file:
            return round(file.getnframes() / file.getframerate(), 1)

    found = rows(workspace, "text", "start", "speaker", "flags", "audio")
    assert [(*row[:-1], row[-1] and seconds(row[-1])) for row in found] == [
        ("'Tis fine", 20.5, None, "[]", 1.2),
        ("=1+1", None, "Ses05M", "[]", 0.5),
        ("Oh, café\nclosed", 1, None, "[]", 1),
        ("not held here", None, "LJ", '["missing_media"]', None),
    ]
    assert tc.import_(workspace, "detoxy", [path], media_root=root)[0].status == "skipped"
    (root / "LJ040-0151.wav").write_bytes(b"not sound")
    (outcome,) = tc.import_(workspace, "detoxy", [path], media_root=root)
    assert (outcome.status, "LJ040-0151.wav" in outcome.detail) == ("failed", True)


def test_a_row_reaches_no_file_outside_the_media_root(make_workspace, write, tmp_path):
    secret = make_audio(tmp_path / "private.wav")
    path = write("train.csv", f"file,label\n../private.wav,0\n{secret},1\n")
    (outcome,) = tc.import_(make_workspace("detoxy"), "detoxy", [path], media_root=path.parent)
    assert outcome.counts["missing_media"] == 2


def test_windows_are_cut_from_downloads_and_reach_the_export(curate, make_workspace, write, tmp_path):
    workspace = make_workspace("mmob")
    path = write(
        "mob.csv", "videoID,start,end,videoClass,audioClass\n-bcdefghi_0,1,2,1,1\nAbcdefghij0,0,1,0,0\n"
    )
    make_video(path.with_name("A title [-bcdefghi_0].mp4"), 3)
    curate(workspace, "import", "mmob", path, "--media-root", path.parent)
    curate(workspace, "export", tmp_path / "out")
    exported = tc.read_dataset(tmp_path / "out").rows.set_index("video_id")
    assert probe(exported.loc["-bcdefghi_0", "video"]).duration == pytest.approx(1, abs=0.1)
    assert exported[["video", "audio"]].notna().sum().tolist() == [1, 1]


def test_clips_that_the_export_cuts_are_not_flagged_as_missing(curate, make_workspace, write, tmp_path):
    workspace = make_workspace("detoxy")
    with serve_site() as site:
        url = site.add("/talk.mp4", make_video(tmp_path / "talk.mp4", 2))
        curate(workspace, "import", "detoxy", write("a.csv", f"video_id,start,end,label\n{url},0,1,toxic\n"))
        curate(workspace, "scrape", url)
    for name in ("first", "second"):
        curate(workspace, "export", tmp_path / name, "--format", "jsonl")
    row = json.loads((tmp_path / "first" / "data" / "train.jsonl").read_text("utf-8"))
    assert row["flags"] == [] and row["audio"].endswith(".wav")
    assert (tmp_path / "first" / "SHA256SUMS").read_bytes() == (
        tmp_path / "second" / "SHA256SUMS"
    ).read_bytes()
