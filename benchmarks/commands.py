"""Every command that reads or writes records, as a whole process, on synthetic data of several sizes.

python benchmarks/commands.py [--videos N ...] [--only videos|comments] [--keep DIR]

A video has 4 items, each with three judgments; see synthetic.py. The commands from `import` on get a table
with as many comments as there are items. Two commands run at a time, each in its own folder and with
one thread for its numerical libraries.

"Call" is the process's time less that of starting Python and of its imports, as `-X importtime` reports them.
It stands for the Python call, and includes parsing the options and printing. Planning is the part of `push`
and `sync` that needs no server, and so is run through Python; label_studio.py times the transfers.
"""

import os
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import new_parser, print_table, run

SYNTHETIC = Path(__file__).with_name("synthetic.py")
STATUS_LIMIT_SECONDS = 0.5
MOST_VIDEOS_OPENED = 1000
_PLAN = """import sys
from toxcurate.annotate.people import enrol
from toxcurate.annotate.rounds.planning import plan
from toxcurate.workspace import Workspace
workspace = Workspace(sys.argv[1])
workspace.db.execute("BEGIN")
enrol(workspace, "abc", scripted=True)
assert plan(workspace, int(sys.argv[2])).new_items == int(sys.argv[3])
workspace.db.execute(sys.argv[4])"""


class Timer:
    """Runs commands in `folder`, and keeps each one's figures under its name."""

    def __init__(self, folder, videos):
        self.folder, self.videos, self.figures = folder, videos, {}
        folder.mkdir(parents=True)
        self._start_up = run(sys.executable, "-S", "-c", "").seconds

    def make(self, step):
        """In a process of its own: a child's peak memory starts from its parent's."""
        run(sys.executable, SYNTHETIC, step, self.folder, self.videos)

    def curate(self, line, note="", *, workspace="videos", stdin=os.devnull, times=1):
        name = f"`{line.split(' -- ')[0]}`{note and ', '}{note}"
        words = line.replace(" -- ", " ").split()
        self._time(name, ["-m", "toxcurate", "-w", workspace, *words], stdin, times)

    def plan(self, name, size, *, sends, keep=True):
        self._time(name, ["-c", _PLAN, "videos", size, sends, "COMMIT" if keep else "ROLLBACK"])

    def status(self, when):
        """The first run comes just after a write, so the slowest is what counts."""
        self.curate("status", f"{when} (slowest of 3)", times=3)

    def _time(self, name, arguments, stdin=os.devnull, times=1):
        redirected = ("sh", "-c", 'exec "$@" < "$0" > /dev/null', stdin)
        command = (*redirected, sys.executable, "-X", "importtime", *arguments)
        done = max((run(*command, cwd=self.folder) for _ in range(times)), key=lambda one: one.seconds)
        imports = sum(map(int, re.findall(r"^import time: +(\d+)", done.errors, re.MULTILINE))) / 1e6
        call = max(0.0, done.seconds - imports - self._start_up)
        self.figures[name] = done.seconds, call, done.megabytes
        figures = f"{done.seconds:.2f} s, {done.cpu_seconds:.2f} s of CPU, {done.megabytes:.0f} MB"
        print(f"{self.videos:,} videos, {name}: {figures}", file=sys.stderr)


def time_videos(timer):
    curate = timer.curate
    timer.make("transcripts")
    curate("cut --no-clips", "everything")
    timer.status("all unsent")
    timer.plan("planning the first batch, of 100", 100, sends=100, keep=False)
    timer.make("campaign")
    curate("annotate resolve")
    timer.plan("planning after the team or the recipe changed", 0, sends=0)
    timer.plan("planning a ranked batch of 500", 500, sends=500)
    timer.plan("planning with nothing new", 500, sends=0)
    timer.status("mid-campaign")
    for line in ("annotate agreement", "annotate quality", "annotate prevalence", "annotate gates", "report"):
        curate(line)
    for records in ("sources", "words", "items", "judgments", "labels"):
        curate(f"list {records} --json")
    curate("edit --out -- items.csv")
    timer.make("edits")
    curate("edit --apply -- items.csv", "1% changed")
    for line in ("scrape -- first.wav", "transcribe", "cut", "run -- second.wav"):
        curate(line, "one new file")
        curate(line, "nothing to do")
    curate("cut --no-clips", "nothing to do")
    if timer.videos <= MOST_VIDEOS_OPENED:
        curate("doctor -- --no-speech", "opening every file")
    curate("backup -- copy")
    timer.make("without_media")
    curate("doctor -- --no-speech", "without media")
    curate("export --release -- release", "without media")
    timer.status("after the export")
    curate("forget -- first.wav --yes")


def time_comments(timer):
    def curate(line, **options):
        timer.curate(line, workspace="comments", **options)

    timer.make("tables")
    curate("init -- comments --recipe dravidian-sentiment")
    curate("import -- dravidian-sentiment train.csv")
    curate("export -- dataset")
    curate("audit -- dataset")
    curate("train ngram -- dataset --out run")
    curate("evaluate -- run dataset")
    curate("predict -- run comments.txt --json")
    curate("text romanize", stdin="sentences.txt")
    curate("text tag", stdin="sentences.txt")


def measure(scratch, parts, sizes):
    """Each command's figures by size. The longest job starts first, and the others share the second core."""
    jobs = [(part, Timer(scratch / f"{part.__name__}-{n}", n)) for part in parts for n in sorted(sizes)]
    with ThreadPoolExecutor(min(2, os.cpu_count() or 1)) as pool:
        started = [pool.submit(part, timer) for part, timer in sorted(jobs, key=lambda job: -job[1].videos)]
    for job in started:
        job.result()
    figures = defaultdict(dict)
    for _, timer in jobs:
        for name, measured in timer.figures.items():
            figures[name][timer.videos] = measured
    return figures


def cell(figures):
    return "{:.2f}; {:.2f}; {:,.0f}".format(*figures) if figures else ""


def main():
    parts = {"videos": time_videos, "comments": time_comments}
    parser = new_parser(__doc__, data=False)
    parser.add_argument("--videos", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    options, began = parser.parse_args(), time.perf_counter()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    chosen = [parts[options.only]] if options.only else parts.values()
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure((options.keep or Path(scratch)).resolve(), chosen, options.videos)
    print("\nSeconds of the process, seconds of the call, and peak MB.\n")
    print_table(
        [
            {"Command": name} | {f"{videos:,} videos": cell(by_size.get(videos)) for videos in options.videos}
            for name, by_size in figures.items()
        ]
    )
    if statuses := [one[0] for name in figures if "`status`" in name for one in figures[name].values()]:
        verdict = "within" if max(statuses) < STATUS_LIMIT_SECONDS else "NOT within"
        usual = statistics.median(statuses)
        print(f"`status`: {usual:.2f} s as a rule, {max(statuses):.2f} s at most: {verdict} the limit.")
    print(f"All of this took {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main()
