"""Each reader of users' files, set up with files that it accepts.

A reader is a function of `make_workspace` and a folder, and returns a `Case`.
"""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from tests.annotate.campaigns import Campaign
from tests.datasets.annotated import add_clips, label_clips, make_videos
from tests.media import make_audio, make_video
from tests.subtitled import make_subtitled
from toxcurate.annotate.agreement import agreement, load_ratings
from toxcurate.annotate.gold_set.sources import read_gold
from toxcurate.annotate.statistics.consensus import likeliest_classes
from toxcurate.annotate.studio.form import AnnotationReader, Answer, to_annotation
from toxcurate.curate.editing import apply_edits, export_edits
from toxcurate.curate.media.encoding import write_clip
from toxcurate.curate.media.probe import probe
from toxcurate.curate.scraping import ScrapeOptions, scrape
from toxcurate.curate.scraping.lists import read_list
from toxcurate.curate.transcripts.subtitles import read_subtitles
from toxcurate.datasets.audit_inputs import audit, audit_files
from toxcurate.datasets.exporting import ExportOptions, export
from toxcurate.datasets.exporting.columns import typed_table
from toxcurate.datasets.importing import import_files
from toxcurate.datasets.rehydrate import rehydrate
from toxcurate.datasets.rows import labelled_rows
from toxcurate.errors import CurateError
from toxcurate.models.prediction import predict
from toxcurate.schemas.recipe_files import BUILT_IN_FOLDER, load_recipe
from toxcurate.tables import read_table, usual_role
from toxcurate.workspace import Workspace


@dataclass
class Case:
    files: list[Path]
    read: Callable[[Path], object]  # given the one of `files` that was damaged
    workspace: Workspace | None = None  # its records must not change when `read` refuses
    rounds: int = 100  # in the suite


def written(folder, **texts):
    """written(folder, a_csv="...") makes a.csv."""
    paths = [folder / ".".join(name.rsplit("_", 1)) for name in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


def tables(_, folder):
    def read(path):
        table = read_table(path, [usual_role("text", {}), "label"])
        assert all(set(row.cells) == set(table.roles) for row in table.rows)

    files = written(
        folder,
        a_csv='Title\n\nid,Comment,label\n1,"one, ""two""\nthree",a\n2,चार,b\n',
        b_tsv='label\ttext\t\na\t"one\ttwo\nb\tthree\t\n',
    )
    return Case(files, read, rounds=300)


def url_lists(_, folder):
    files = written(
        folder,
        a_txt="# mine\nhttps://youtu.be/jNQXAC9IVRw a remark\n@handle\nhttp://[::1]:9/a?b=c#d\nb.csv\n",
        b_csv="url,id,title\nhttps://www.youtube.com/watch?v=jNQXAC9IVRw,1,One\n,jNQXAC9IVRw,Two\n",
    )
    return Case(
        files,
        partial(read_list, recipe=load_recipe("toxcmm"), options=ScrapeOptions(site="youtube")),
        rounds=300,
    )


def comment_tables(make_workspace, folder):
    workspace = make_workspace("dravidian-sentiment")
    files = written(folder, a_csv='author,text,video\nSome One,"super, super",v1\nother,@Some One no,\n')
    return Case(files, partial(_scrape_rows, workspace), workspace, 40)


def corpus_tables(make_workspace, folder):
    workspace = make_workspace("detoxy")
    make_audio(folder / "a.wav", seconds=1)
    files = written(folder, a_csv="file,text,start,end,speaker\na.wav,one,0,0.5,s\na.wav,two,0:00.5,1,s\n")
    return Case(files, partial(_scrape_rows, workspace), workspace, 40)


def _scrape_rows(workspace, path):
    # Damage can turn a table into a list of addresses, and those must not be fetched.
    if not isinstance(read_list(path, workspace.recipe, ScrapeOptions()), list):
        scrape(workspace, [path])


def subtitles(_, folder):
    def read(path):
        words = read_subtitles(path, 8)[0]
        middles = [word.start + word.end for word in words]
        assert middles == sorted(middles)
        for turn in {word.turn for word in words}:
            times = [time for word in words if word.turn == turn for time in (word.start, word.end)]
            assert times == sorted(times) and all(0 <= time <= 8 for time in times)

    srt = "1\n00:00:01,000 --> 00:00:02,000\n- <i>One</i> &amp; [Music]\n\n"
    srt += "2\n00:00:02,000 --> 00:00:09,000\ntwo\n"
    vtt = "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\none<00:00:01.500> two\n\n"
    vtt += "00:02.000 --> 00:03.000\nदो\n"
    return Case(written(folder, a_srt=srt, a_vtt=vtt), read, rounds=300)


def recipes(_, folder):
    files = [Path(shutil.copy(path, folder)) for path in sorted(BUILT_IN_FOLDER.glob("*.toml"))]
    return Case(files, load_recipe, rounds=200)


def media(_, folder):
    def read(path):
        info = probe(path)
        video = folder / "clip.mp4" if info.has_video else None
        write_clip(path, 0, min(info.duration, 0.5), video=video, audio=folder / "clip.wav")

    sounds = [make_audio(folder / f"a.{suffix}", seconds=0.2) for suffix in ("wav", "flac", "mp3", "opus")]
    videos = [
        make_video(folder / f"b.{suffix}", 0.3, size=(32, 32)) for suffix in ("mp4", "mkv", "ts", "avi")
    ]
    return Case([*sounds, *videos], read, rounds=80)


def edit_tables(make_workspace, folder):
    workspace = make_workspace("detoxy")
    add_clips(workspace, [make_subtitled(folder / "a.wav")], 3)
    export_edits(workspace, folder / "edits.csv")
    return Case([folder / "edits.csv"], partial(apply_edits, workspace), workspace)


def rating_tables(_, folder):
    def read(path):
        json.dumps([task.krippendorff_alpha for task in agreement(path, ["level", "kind"])], allow_nan=False)
        for ratings in load_ratings(path, ["level", "kind"]):
            likeliest_classes(ratings)

    table = "item,annotator,level,kind\n1,a,0,x\n1,b,1,x\n2,a,2,y\n2,b,2,\n3,a,1,y\n3,c,1,x\n"
    return Case(written(folder, a_csv=table), read, rounds=60)


def gold_tables(make_workspace, folder):
    workspace = make_workspace()
    Campaign(workspace, 3)
    table = 'item,severity,sentiment,rationale\ni0000,0,neutral,plain\ni0001,2,negative,"rude, very"\n'
    return Case(written(folder, a_csv=table), partial(read_gold, workspace), workspace)


def _imports(recipe, rounds=25, **texts):
    def reader(make_workspace, folder):
        workspace = make_workspace(recipe)

        def read(path):
            (outcome,) = import_files(workspace, recipe, [path], orders=orders)
            if outcome.status == "failed":
                raise CurateError(outcome.detail)

        orders = {task.name: task.class_names for task in workspace.recipe.tasks}
        if workspace.recipe.unit == "comment":
            scrape(workspace, written(folder, scraped_csv="text\nsuper\nbad film\n"))
        else:
            add_clips(workspace, [make_audio(folder / "a.wav")])
        return Case(written(folder, **texts), read, workspace, rounds)

    return reader


def _annotation(user, label):
    result = [
        {"from_name": "toxicity", "value": {"choices": [label]}},
        {"from_name": "transcript", "value": {"text": ["mended"]}},
    ]
    return {"completed_by": user, "result": result, "lead_time": 2.5, "updated_at": "2026-01-01T10:00:00Z"}


_STUDIO_TASKS = [
    {
        "id": 1,
        "data": {"audio": "b.wav", "text": "one", "video_id": "v"},
        "annotations": [_annotation(1, "toxic"), _annotation({"id": 2}, "toxic")],
    }
]


def audited_files(_, folder):
    rows = [{"text": "one two", "source": "v1", "label": 1}, {"text": "three", "source": "v2", "label": 0}]
    pd.DataFrame(rows).to_parquet(folder / "c.parquet", compression=None, store_schema=False)
    train, *files = written(
        folder,
        train_csv="text,source,label\none two,v1,1\nfour,v3,0\n",
        a_csv="text,source,label\none two,v1,1\nthree,v2,0\n",
        b_jsonl="\n".join(map(json.dumps, rows)),
    )
    files.append(folder / "c.parquet")
    return Case(files, lambda path: audit_files({"train": [train], "test": [path]}), rounds=15)


def _exported(make_workspace, folder, options):
    workspace, videos = make_workspace(), make_videos(folder, 1)
    label_clips(workspace, add_clips(workspace, videos))
    out = export(workspace, folder / options.format, options)[0].folder
    return [out / "manifest.json", *out.glob("data/train*")], videos


def datasets(make_workspace, folder):
    formats = ("huggingface", "csv", "jsonl")
    files = [file for name in formats for file in _exported(make_workspace, folder, ExportOptions(name))[0]]
    return Case(files, lambda path: audit(folder / path.relative_to(folder).parts[0]), rounds=40)


def releases(make_workspace, folder):
    """Made from a local file, so it has no address for any damage to alter."""
    files, videos = _exported(make_workspace, folder, ExportOptions("jsonl", release=True))
    workspace = make_workspace()
    scrape(workspace, videos)

    def read(_):
        rehydrate(workspace, folder / "jsonl", transcribe=False)
        if len(frame := labelled_rows(workspace).frame):
            typed_table(frame, workspace.recipe)

    return Case(files, read, workspace, 25)


def runs(_, folder):
    run = shutil.copytree(Path(__file__).parents[1] / "models" / "format1" / "run", folder / "run")
    files = sorted(path for path in run.rglob("*.*") if path.name != "splits.json")
    return Case(files, lambda _: json.dumps(list(predict(run, ["super film"])), allow_nan=False), rounds=60)


def answers(_, folder):
    recipe = load_recipe("mmob")
    choices = {"video_class": "benign", "audio_class": "benign", "loud": "yes"}
    result = to_annotation(recipe, Answer(choices, text="one", rationale="two"))["result"]

    def read(path):
        try:
            result = json.loads(path.read_bytes())
        except ValueError:
            return  # the server stores JSON only
        verdict = AnnotationReader(recipe).read({"was_cancelled": False, "result": result}, "shown")
        "".join(filter(None, verdict)).encode()

    return Case(written(folder, a_json=json.dumps(result)), read, rounds=300)


READERS = {
    **{
        reader.__name__: reader
        for reader in (
            *(tables, url_lists, comment_tables, corpus_tables, subtitles, recipes, media, edit_tables),
            *(rating_tables, gold_tables, audited_files, datasets, releases, runs, answers),
        )
    },
    "detoxy_tables": _imports(
        "detoxy",
        train_csv="Dataset,FileName,text,label2a,Starting,Ending\nIEMOCAP,Ses05F_impro08_M000,one,0,,\n"
        "X,a,two,1,0:00:01,2\n",
    ),
    "mmob_tables_and_lists": _imports(
        "mmob",
        mob_csv="videoID,startingTimeStamp,endingTimeStamp,is_loud,videoClass,audioClass\n"
        "-bcdefghi_0,0,10,yes,1,1\nAbcdefghij0,10,20,no,0,0\n",
        train_list_txt="malicious/_bcdefghi_0_0/1\nbenign/Abcdefghij0_1/2\n",
    ),
    "one_hot_tables": _imports(
        "toxcmm", 15, a_csv='text,file,severity,sentiment,split\none,x,"[1, 0, 0]","[0, 1, 0]",train\n'
    ),
    "labelled_comments": _imports(
        "dravidian-sentiment",
        dev_tsv="id\ttext\tauthor\tlabel\n1\tsuper\tx\tPositive\n2\tbad film\ty\tNegative\n",
    ),
    "label_studio_exports": _imports("detoxy", 40, a_json=json.dumps(_STUDIO_TASKS)),
}
