"""The everyday commands as whole processes, on synthetic workspaces, and the demo.

python benchmarks/commands.py [--videos N ...] [--no-demo]

A video has 40 sentences of 8 words, and 4 of its items have three judgments each.
"""

import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import CURATE, new_parser, run

SENTENCES, WORDS_PER_SENTENCE, LABELLED = 40, 8, 4
WORDS = ["yeh", "video", "bahut", "accha", "hai", "bhai", "kya", "baat", "really", "nahi", "मज़ा", "आया"]


def make_workspace(folder, videos):
    from toxcurate.annotate.assignments import Assignment, assign
    from toxcurate.annotate.people import enrol
    from toxcurate.curate.backlog import transcription_settings
    from toxcurate.schemas.records import Outcome, Source, Word
    from toxcurate.workspace import Workspace
    from toxcurate.workspace.sources import replace_transcript, save_sources
    from toxcurate.workspace.stages import TRANSCRIBE, record_run

    chance = random.Random(0)
    with Workspace.create(folder, "toxcmm") as workspace:
        key = f"{transcription_settings(workspace.recipe)}:synthetic"
        with workspace.transaction():
            for name in (f"video-{number}" for number in range(videos)):
                times = [4 * s + 0.3 * w for s in range(SENTENCES) for w in range(WORDS_PER_SENTENCE)]
                source = Source(name, duration=4 * SENTENCES, has_audio=True, has_video=True, media=name)
                save_sources(workspace, [source])
                replace_transcript(workspace, name, (Word(t, t + 0.3, chance.choice(WORDS)) for t in times))
                record_run(workspace, TRANSCRIBE, key, Outcome(name, "done", counts={"words": len(times)}))
        print(run(*CURATE, "-w", folder, "cut", "--no-clips").seconds)
        team = [person.name for person in enrol(workspace, ["a", "b", "c"], scripted=True)]
        items = [row[0] for row in workspace.db.execute("SELECT id FROM items")][:: SENTENCES // LABELLED]
        assign(workspace, (Assignment(item, name, 1, "random") for item in items for name in team))
        answers = json.dumps(workspace.recipe.complete({"severity": "0", "sentiment": "neutral"}))
        workspace.db.execute(
            "INSERT INTO judgments (assignment, answers) SELECT id, ? FROM assignments", (answers,)
        )


def median_seconds(*command, times=3):
    return statistics.median(run(*command).seconds for _ in range(times))


def measure(scratch, videos):
    folder, table = scratch / str(videos), scratch / f"{videos}.csv"
    curate = (*CURATE, "-w", folder)
    return {
        "`cut --no-clips`": float(run(sys.executable, __file__, "--make", folder, "--videos", videos).output),
        "the same, with nothing to do": run(*curate, "cut", "--no-clips").seconds,
        "`annotate resolve`": run(*curate, "annotate", "resolve").seconds,
        "`status`": median_seconds(*curate, "status"),
        "`list items --json`": run(*curate, "list", "items", "--json").seconds,
        "`edit --out`": run(*curate, "edit", "--out", table).seconds,
        "`edit --apply`": run(*curate, "edit", "--apply", table).seconds,
        "`annotate agreement`": run(*curate, "annotate", "agreement").seconds,
        "`report`": run(*curate, "report").seconds,
    }


def main():
    parser = new_parser(__doc__, data=False)
    parser.add_argument("--videos", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--no-demo", action="store_true")
    parser.add_argument("--make", type=Path, metavar="DIR", help="only make a workspace, in this folder")
    options = parser.parse_args()
    if options.make:
        return make_workspace(options.make, options.videos[0])
    with tempfile.TemporaryDirectory() as scratch:
        print(f"curate --help: {median_seconds(*CURATE, '--help', times=7):.2f} s")
        if not options.no_demo:
            print(f"curate demo: {run(*CURATE, 'demo', Path(scratch, 'demo')).seconds:.0f} s")
        columns = [measure(Path(scratch), videos) for videos in options.videos]
    print(f"\n| Seconds | {' | '.join(f'{videos:,} videos' for videos in options.videos)} |")
    print("|---" * (len(columns) + 1) + "|")
    for command in columns[0]:
        print(f"| {command} | {' | '.join(f'{column[command]:.2f}' for column in columns)} |")


if __name__ == "__main__":
    main()
