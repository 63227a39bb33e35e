"""An input past each limit. As a program, it tries them all under caps, and prints a JSON line for each.

A case is given an empty folder, and raises or returns the message that a user would see.
"""

import json
import resource
import shutil
import signal
import sys
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from tests.command import configure, run_curate
from tests.datasets.annotated import add_clips, label_clips
from tests.inputs.odd_media import make_wav
from tests.media import make_audio, make_video
from tests.web import serve_site
from toxcurate.annotate.people import enrol
from toxcurate.annotate.studio.form import AnnotationReader, Answer, to_annotation
from toxcurate.curate.media.encoding import write_clip
from toxcurate.curate.scraping import pacing
from toxcurate.curate.transcripts.subtitles import read_subtitles
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.tables import write_table
from toxcurate.workspace import Workspace

EXTRA_BYTES, CPU_SECONDS = 1_000_000_000, 20  # the memory beyond what the imports took; the time of a case
TASK = '[[tasks]]\nname = "t{}"\nquestion = "?"\nclasses = {}\n'
RULE = "[[constraints]]\nwhen = {{ t{0} = 0 }}\nthen = {{ t{0} = 0 }}\n"


def said(*command):
    result = run_curate(*command, ok=None)
    return result.stdout + result.stderr


def workspace(folder, recipe="detoxy"):
    return Workspace.create(folder / "workspace", recipe)


def text(path, content):
    path.write_text(content, encoding="utf-8")
    return path


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def large_lexicon(folder):
    made = configure(workspace(folder), lexicon={"file": "words.txt"})
    text(made.path("words.txt"), "a\n" * 20_001)
    return said(made, "list", "items")


def scraped(make):
    return lambda folder: said(workspace(folder), "scrape", make(folder))


def imported(make, recipe="detoxy"):
    return lambda folder: said(workspace(folder, recipe), "import", recipe, make(folder))


def table(content):
    return imported(lambda folder: text(folder / "a.csv", content()))


def recipe(rest):
    def case(folder):
        start = 'name = "a"\nunit = "comment"\nmodalities = ["text"]\nguidelines = ""\n'
        return said("init", folder / "workspace", "--recipe", text(folder / "a.toml", start + rest()))

    return case


def tasks(count, classes=2):
    return "".join(TASK.format(number, list(range(classes))) for number in range(count))


def edited(row):
    def case(folder):
        held = workspace(folder)
        add_clips(held, [make_audio(folder / "a.wav")])
        return said(held, "edit", "--apply", text(folder / "a.csv", f"item,start,end,text\ni0clip0,{row}\n"))

    return case


def rated(annotators, classes, command, *options):
    def case(folder):
        rows = "".join(f"1,{number},{number % classes}\n" for number in range(annotators))
        return said("annotate", command, text(folder / "a.csv", f"item,annotator,task\n{rows}"), *options)

    return case


def parquet(column):
    def case(folder):
        pq.write_table(pa.table({"text": column()}), folder / "train.parquet", store_schema=False)
        return said("audit", folder)

    return case


def exported(folder):
    held = workspace(folder, "toxcmm")
    label_clips(held, add_clips(held, [make_audio(folder / "a.wav")]))
    run_curate(held, "export", folder / "out", "--format", "jsonl")
    return folder / "out"


def long_video(folder):
    return make_video(folder / "a.mkv", 1, audio=False, size=(16, 16), frame_times=[0, 1, 48 * 3600 + 1])


def large_picture(folder):
    with av.open(str(folder / "a.mov"), "w") as container:
        stream = container.add_stream("png", 1, width=8200, height=8192, pix_fmt="monob")
        frame = av.VideoFrame(8200, 8192, "monob")
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        for frame.pts in range(2):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return folder / "a.mov"


def large_download(folder):
    with serve_site() as site:
        url = site.add("/a.mp4", make_video(folder / "a.mp4"))
        send = site.RequestHandlerClass.send_header

        def boast(handler, name, value):
            send(handler, name, "50000000001" if name == "Content-Length" else value)

        with patch.object(site.RequestHandlerClass, "send_header", boast):
            return said(workspace(folder), "scrape", url)


def deep_playlists(folder):
    with serve_site() as site:
        lists = [site.add_playlist(f"/{number}", [site.url(f"/{number + 1}")]) for number in range(7)]
        return said(workspace(folder), "scrape", lists[0])


def quick_requests(_):
    waits, pacer = [], pacing.Pacer(None)
    with patch.object(pacing.time, "sleep", waits.append):
        for _ in range(2):
            pacer.wait_turn("youtube.com")
    return f"waited {len(waits)} time, for over 5 s: {waits[0] > 5}"


def failing_site(folder):
    with serve_site() as site, patch.object(pacing, "RETRY_WAITS_SECONDS", (0, 0)):
        urls = [site.add(f"/{number}.mp4", "", faults=[503] * 9) for number in range(6)]
        said(workspace(folder), "scrape", *urls)
        return f"requests: {[site.hits(f'/{number}.mp4') for number in range(6)]}"


def large_subtitles(folder):
    sparse(folder / "a.srt", 50_000_001)
    return make_audio(folder / "a.wav")


def long_answer(_):
    detoxy = load_recipe("detoxy")
    annotation = to_annotation(detoxy, Answer({"toxicity": "toxic"}, text="a" * 10_001))
    return AnnotationReader(detoxy).read(annotation, "").problem


def large_manifest(folder):
    manifest = exported(folder) / "manifest.json"
    text(manifest, manifest.read_text(encoding="utf-8") + " " * 20_000_000)
    return said("train", "ngram", manifest.parent, "--out", folder / "run")


def long_row(folder):
    rows = exported(folder) / "data" / "train.jsonl"
    rows.write_bytes(rows.read_bytes().replace(b'"text"', b'"more": "' + b"a" * 34_000_000 + b'", "text"', 1))
    return said("audit", folder / "out")


def many_runs(folder):
    out = exported(folder)
    messages = {
        said("-w", folder / "workspace", "export", out, "--runs", 101),
        said("train", "ngram", out, "--out", folder / "run", "--runs", 101),
    }
    return min(messages, key=lambda message: "100" in message)


def large_run(folder):
    run = shutil.copytree(Path(__file__).parents[1] / "models" / "format1" / "run", folder / "run")
    text(run / "run.json", " " * 20_000_000 + (run / "run.json").read_text(encoding="utf-8"))
    return said("predict", run, "some text")


def large_grid(folder):
    axes = "".join(f"[axes.a{number}]\nx = {{}}\ny = {{}}\n" for number in range(100))
    grid = text(folder / "a.toml", f'model = "ngram"\n{axes}')
    return said("grid", grid, exported(folder), "--out", folder / "grid")


def long_model_clip(folder):
    from toxcurate.models.encoders.audio import AudioEncoder

    # The length is checked before the encoder's weights are needed.
    AudioEncoder.read(None, str(make_wav(folder / "a.wav", np.zeros((601_000, 1)), 1000)))


def repeated(value, count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), pa.array([value]))


# By the first cell of its row in docs/limits.md: the case, and words of its message.
CASES = {
    "A recording's length": (scraped(long_video), "over 48 hours"),
    "A picture": (scraped(large_picture), "over 8192 x 8192"),
    "Sound's sample rate": (
        scraped(lambda f: make_wav(f / "a.wav", np.zeros((9999, 1)), 768_001)),
        "768,000",
    ),
    "Sound's channels": (
        scraped(lambda f: make_wav(f / "a.wav", np.zeros((999, 65)))),
        "at most 64 channels",
    ),
    "A clip": (lambda f: write_clip(make_audio(f / "a.wav"), 0, 3601, audio=f / "b.wav"), "at most 3600 s"),
    "A download": (large_download, "over 50 GB"),
    "Playlists within playlists": (deep_playlists, "over 5 deep"),
    "Videos from one site": (quick_requests, "waited 1 time, for over 5 s: True"),
    "Network failures": (failing_site, "[3, 3, 3, 3, 3, 0]"),
    "A subtitle file": (scraped(large_subtitles), "over 50,000,000 bytes"),
    "A cue of subtitles": (
        lambda f: read_subtitles(text(f / "a.srt", "0:01 --> 0:02" + "\n" * 10**6 + "<1:" + "1" * 10**6), 9),
        "over 20,000 characters",
    ),
    "A table, list or Label Studio export": (
        imported(lambda f: sparse(f / "a.csv", 2_000_000_001)),
        "over 2,000,000,000 bytes",
    ),
    "A table's columns": (table(lambda: "text,label" + "," * 19_999 + "\na,1"), "over 20,000 columns"),
    "A table's cells": (
        table(lambda: "text,label" + "," * 19_998 + "\na,1" * 5001),
        "over 100,000,000 cells",
    ),
    "A written workbook": (lambda f: write_table(f / "a.xlsx", ["text"], [["a" * 32_768]]), "32,767"),
    "Votes in a table of counts": (
        lambda f: said(
            "annotate", "agreement", text(f / "a.csv", "id,yes,no\n1,50000001,0"), "--counts", "yes,no"
        ),
        "over 50,000,000 votes",
    ),
    "Rows above a table's header": (
        table(lambda: "title\n" * 30 + "text,label\na,1"),
        "among the first 30 rows",
    ),
    "A time in a table": (table(lambda: "text,label,start\na,1,1000000001"), "line 2: '1000000001' is not"),
    "Nesting in a Label Studio export": (
        imported(lambda f: text(f / "a.json", '[{"data": {"text": ' + "[" * 201 + "]" * 201 + "}}]")),
        "recursion limit",
    ),
    "A scraped table's comment": (
        lambda f: said(
            workspace(f, "dravidian-sentiment"), "scrape", text(f / "a.csv", "text\n" + "a" * 20_001)
        ),
        "over 20,000 characters",
    ),
    "An imported text": (table(lambda: "label,text\n1," + "a" * 100_001), "over 100,000 characters"),
    "A search": (lambda folder: said(workspace(folder), "search", "a" * 1001), "at most 1,000 characters"),
    "An edited text": (edited("0,1," + "a" * 20_001), "over 20,000 characters"),
    "An edited item's length": (edited("0,601,a"), "0.05 to 600 seconds"),
    "An annotator's name": (lambda f: enrol(workspace(f), ["a" * 61]), "up to 60"),
    "A transcript or rationale in an answer": (long_answer, "at most 10,000 characters"),
    "Classes in a table of ratings": (rated(101, 101, "agreement", "--task", "task"), "at most 100 classes"),
    "Agreement by pair": (rated(20_000, 2, "agreement", "--by", "pair"), "over 20,000,000 cells"),
    "Dawid-Skene": (rated(2001, 100, "resolve", "--method", "dawid-skene"), "over 20,000,000 cells"),
    "A recipe": (recipe(lambda: "#" * 1_000_000), "over 1,000,000 bytes"),
    "A key in a recipe": (recipe(lambda: "a." * 400_000 + "a = 1"), "over 100 levels"),
    "A recipe's tasks": (recipe(lambda: tasks(21)), "at most 20"),
    "A task's classes": (recipe(lambda: tasks(1, 31)), "at most 30"),
    "A class's name": (recipe(lambda: TASK.format(0, ["a" * 201, "b"])), "at most 200 characters"),
    "A recipe's features": (
        recipe(
            lambda: tasks(1) + "".join(f'[[features]]\nname = "f{n}"\nquestion = ""\n' for n in range(31))
        ),
        "at most 30",
    ),
    "A recipe's constraints": (recipe(lambda: tasks(1) + RULE.format(0) * 1001), "at most 1000"),
    "Combinations of classes that constraints link": (
        recipe(lambda: tasks(20, 30) + "".join(map(RULE.format, range(20)))),
        "over 10000 class combinations",
    ),
    "A lexicon file's words": (large_lexicon, "at most 20,000"),
    "An export's manifest": (large_manifest, "up to 20,000,000 bytes"),
    "An export's or Parquet file's rows": (
        parquet(lambda: repeated("a", 10_000_001)),
        "over 10,000,000 rows",
    ),
    "What a Parquet file unpacks to": (
        parquet(lambda: repeated("a" * 100_000, 10**6)),
        "2,000,000,000 bytes",
    ),
    "A row of an export in CSV or JSON Lines": (long_row, "not as `curate export` wrote it"),
    "Repeated splits or trainings (`--runs`)": (many_runs, "100"),
    "A run's `run.json`": (large_run, "is damaged"),
    "A grid's cells": (large_grid, "at most 1,000 cells"),
    "A clip for a fusion model's audio encoder": (long_model_clip, "over 600 s"),
}


def main(root):
    import toxcurate.models.encoders.audio  # noqa: F401 (PyTorch's own memory is not the cases')

    def too_slow(*_):
        sys.exit(f"over {CPU_SECONDS} CPU seconds")

    signal.signal(signal.SIGPROF, too_slow)
    cap = psutil.Process().memory_info().data + EXTRA_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    # The timer cannot stop a loop inside a library, but this does.
    resource.setrlimit(resource.RLIMIT_CPU, (6 * CPU_SECONDS, 6 * CPU_SECONDS))
    for number, (name, (case, _)) in enumerate(CASES.items()):
        (folder := root / str(number)).mkdir()
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            message = case(folder)
        except CurateError as error:
            message = str(error)
        except (Exception, SystemExit) as error:
            message = f"crashed with {type(error).__name__}: {str(error)[:300].upper()}"
        print(json.dumps({"name": name, "message": message}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
