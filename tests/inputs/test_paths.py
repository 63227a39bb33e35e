"""A dataset, release or run from a stranger reaches no file outside its own folder."""

import json
import shutil
from pathlib import Path

import pytest

from tests.command import configure
from tests.datasets.annotated import add_clips, contents, label_clips, make_videos
from tests.web import serve_site
from toxcurate.workspace import Workspace


@pytest.fixture
def labelled(workspace, tmp_path):
    label_clips(workspace, add_clips(workspace, make_videos(tmp_path, 1)))
    return workspace


def change_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")


def link_out(path, outside):
    shutil.move(path, outside)
    path.symlink_to(outside)


def with_table(name):
    return lambda folder, outside: change_manifest(
        folder, lambda manifest: manifest["splits"]["train"].update(tables=[name.format(outside=outside)])
    )


def with_split_named_outside(folder, _):
    change_manifest(folder, lambda m: m["splits"].update({"../../outside": m["splits"].pop("train")}))


def with_linked_splitting(folder, outside):
    shutil.copytree(folder, outside)
    (folder / "run-01").symlink_to(outside)
    change_manifest(folder, lambda manifest: manifest.update(runs=["run-01"]))


def with_link_to_itself(folder, _):
    (folder / "recipe.toml").unlink()
    (folder / "recipe.toml").symlink_to("recipe.toml")


TRICKS = [
    (with_table("../outside"), "outside it"),
    (with_table("{outside}"), "outside it"),
    (with_table("x" * 300), "lacks"),
    (lambda folder, outside: link_out(folder / "data", outside), "outside it"),
    (lambda folder, outside: link_out(folder / "recipe.toml", outside), "outside it"),
    (lambda folder, _: change_manifest(folder, lambda manifest: manifest.update(runs=[".."])), "damaged"),
    (with_linked_splitting, "outside it"),
    (with_split_named_outside, "not the name of a split"),
    (with_link_to_itself, "lacks"),
]


def test_every_command_refuses_a_folder_that_points_outside(curate, labelled, tmp_path):
    curate(labelled, "export", tmp_path / "clean", "--release", "--format", "csv")
    for number, (trick, message) in enumerate(TRICKS):
        place = tmp_path / str(number)
        folder = shutil.copytree(tmp_path / "clean", place / "shared")
        trick(folder, place / "outside")
        for command in (
            ("audit", folder),
            ("-w", place / "made", "rehydrate", folder),
            ("train", "ngram", folder, "--out", place / "made"),
        ):
            assert message in curate(*command, ok=False).stderr
            assert not (place / "made").exists()


def test_a_releases_ids_and_recipe_name_no_file(curate, labelled, tmp_path):
    configure(labelled, annotation={"seed_words": str(tmp_path / "video0.mp4")})
    release, root = tmp_path / "release", tmp_path / "a" / "b" / "c" / "rebuilt"
    curate(labelled, "export", release, "--release", "--format", "jsonl")
    table = release / "data" / "train.jsonl"
    table.write_bytes(table.read_bytes().replace(b"i0clip0", b"../../../../outside"))
    curate("-w", root, "rehydrate", release, "--no-transcribe", ok=False)
    curate("-w", root, "scrape", tmp_path / "video0.mp4")
    curate("-w", root, "rehydrate", release, "--no-transcribe")
    for name in ("csv", "webdataset"):
        curate("-w", root, "export", root / name, "--format", name)
    assert not list(tmp_path.rglob("outside*"))
    assert b"outside." not in b"".join(contents(root / "webdataset" / "data").values())
    with Workspace(root) as rebuilt:
        assert rebuilt.recipe.annotation.seed_words is None


@pytest.mark.parametrize("name", ["probabilities", "members", "blend.json"])
def test_a_run_with_a_link_that_leads_outside_is_refused(curate, tmp_path, name):
    run = shutil.copytree(Path(__file__).parents[1] / "models" / "format1" / "run", tmp_path / "run")
    (run / "probabilities").mkdir()
    link_out(run / name, tmp_path / "outside")
    assert "outside it" in curate("predict", run, "some text", ok=False).stderr


def test_a_playlist_under_a_media_suffix_opens_nothing(curate, make_workspace, tmp_path):
    (video,) = make_videos(tmp_path / "files", 1)
    with serve_site() as site:
        url = site.add("/video.mp4", video)
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        dash = (
            '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" '
            'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">'
            '<Period><AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{}</BaseURL>'
            "</Representation></AdaptationSet></Period></MPD>"
        )
        forms = (hls, dash, "ffconcat version 1.0\nfile '{}'\n")
        lists = [form.format(target) for form in forms for target in (video.name, video, url)]
        paths = [video.with_name(f"list{number}.mp4") for number in range(len(lists))]
        for path, text in zip(paths, lists, strict=True):
            path.write_text(text, encoding="utf-8")
        scraped = curate(make_workspace(), "scrape", *paths, "--json", ok=False).rows
        table = tmp_path / "labels.csv"
        table.write_text("file,label\n" + "".join(f"{path.name},1\n" for path in paths), encoding="utf-8")
        command = ("import", "detoxy", table, "--media-root", video.parent, "--json")
        (imported,) = curate(make_workspace("detoxy"), *command, ok=False).rows
        assert not site.requests
    assert [row["reason"] for row in scraped] == ["unreadable"] * len(lists)
    assert imported["missing_media"] == len(lists)
