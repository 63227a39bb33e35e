"""What Ray adds to transcribing and cutting, on a cluster of two one-core nodes on loopback.

python benchmarks/cluster.py [--data DIR] [--model ID] [--videos N] [--seconds N]

The videos are 480p loops of tears_of_steel.webm under read English. The nodes share this machine's disk, so
for the last row the driver describes its files wrongly, and they are sent as to another machine. Each row
starts with its model loaded. Needs Linux and the `ray` extra.
"""

import os
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
from footage import make_source
from harness import new_parser, print_table

from toxcurate.curate.cluster import open_cluster
from toxcurate.curate.cutting import cut
from toxcurate.curate.scraping import scrape
from toxcurate.curate.transcripts.stage import TranscriptionStage
from toxcurate.workspace import Workspace

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.cluster import loopback_cluster


def cpu_seconds(nodes):
    """Of the driver, and of all the cluster's processes."""
    total = 0
    for process in nodes.process.children(recursive=True) if nodes else ():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:2])
    return time.process_time(), total


def measure(work, nodes):
    began, before = time.perf_counter(), cpu_seconds(nodes)
    outcomes = work()
    assert all(outcome.status == "done" for outcome in outcomes), outcomes
    driver, cluster = (now - then for now, then in zip(cpu_seconds(nodes), before, strict=True))
    return f"{time.perf_counter() - began:.1f}; {driver:.2f}, {cluster:.1f}"


def compare(title, folder, videos, warm_up, model, nodes=None, cluster=None):
    with Workspace.create(folder, "toxcmm", "en") as workspace:
        stage = TranscriptionStage(workspace, model)
        list(stage.run([outcome.subject for outcome in scrape(workspace, warm_up)], cluster))
        ids = [outcome.subject for outcome in scrape(workspace, videos)]
        row = {
            "Seconds: wall; CPU of the driver, of the cluster": title,
            "Transcribe": measure(lambda: list(stage.run(ids, cluster)), nodes),
            "Cut": measure(lambda: cut(workspace, ids, ray=cluster), nodes),
        }
        query = "SELECT source, start, end, text, confidence FROM words ORDER BY 1, 2"
        words = [tuple(word) for word in workspace.db.execute(query)]
    clips = {path.name: path.read_bytes() for path in (folder / "media" / "clips").rglob("*.*")}
    return row, (words, clips)


def main():
    parser = new_parser(__doc__)
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--videos", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=150, help="of each video")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root, made = Path(temporary), []
        lengths = [3, 4, *range(options.seconds, options.seconds + options.videos)]
        for number, seconds in enumerate(lengths):
            (root / str(number)).mkdir()
            speech = options.data / "speech" / "english.opus"
            made.append(make_source(options.data, seconds, root / str(number), speech))
        given = (made[2:], made[:2], options.model)
        row, expected = compare("One machine, without Ray", root / "local", *given)
        rows = [row | {"Same words and clips": ""}]
        with loopback_cluster() as nodes, patch.dict(os.environ, nodes.environment):
            began = time.perf_counter()
            with open_cluster(nodes.address) as cluster:
                print(f"Joining the cluster took {time.perf_counter() - began:.1f} s.")
                unshared = patch("toxcurate.curate.cluster.link.file_mark", lambda path: None)
                for title, sharing in (("Ray, shared disk", nullcontext()), ("Ray, files sent", unshared)):
                    with sharing:
                        row, found = compare(title, root / title, *given, nodes, cluster)
                    rows.append(row | {"Same words and clips": "yes" if found == expected else "NO"})
        clips, megabytes = expected[1], sum(path.stat().st_size for path in made[2:]) / 1e6
        print(
            f"{sum(lengths[2:])} s of video in {megabytes:.0f} MB gave "
            f"{len(clips) // 2} items, with {sum(map(len, clips.values())) / 1e6:.0f} MB of clips.\n"
        )
    print_table(rows)


if __name__ == "__main__":
    main()
