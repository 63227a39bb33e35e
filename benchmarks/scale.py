"""Splitting, exporting and auditing a million synthetic comments. Each must take under 3 minutes and 4 GB.

python benchmarks/scale.py [--items N] [--formats huggingface csv ...]

Each step is a process of its own, so its peak memory is its own. An export starts from an unsplit workspace,
and so includes a split and an audit. The comments are made-up words with Zipf's frequencies, a hundred to a
video on average; some are repeated, nearly repeated, or mention someone.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from harness import new_parser, run
from synthetic import CLASS_SHARES, comments

ITEMS_PER_VIDEO = 100
LIMIT_SECONDS, LIMIT_GB = 180, 4

_SPLIT = """import sys
from toxcurate.datasets.splitting import split_workspace
from toxcurate.workspace import Workspace
split_workspace(Workspace(sys.argv[1]))"""


def make_workspace(folder: Path, count: int) -> None:
    import numpy as np

    from toxcurate.schemas.records import Item, Source
    from toxcurate.workspace import Workspace
    from toxcurate.workspace.queries.items import add_items, item_id
    from toxcurate.workspace.queries.sources import save_sources

    rng = np.random.default_rng(1)
    videos = [f"{number:011}" for number in range(max(10, count // ITEMS_PER_VIDEO))]
    popularity = rng.lognormal(size=len(videos))
    video_of = np.sort(rng.choice(len(videos), count, p=popularity / popularity.sum()))
    author_of = rng.integers(count // 2 + 1, size=count)
    labels = rng.choice(list(CLASS_SHARES), count, p=list(CLASS_SHARES.values())).tolist()
    with Workspace.create(folder, "dravidian-sentiment") as workspace, workspace.transaction() as db:
        urls = {f"youtube-{video}": f"https://www.youtube.com/watch?v={video}" for video in videos}
        save_sources(workspace, (Source(source, "comments", url=url) for source, url in urls.items()))
        items = (
            Item(
                item_id(n),
                f"youtube-{videos[video]}",
                "comment",
                text=text,
                roman=text,
                speaker=f"{author:x}",
            )
            for n, (text, video, author) in enumerate(zip(comments(count), video_of, author_of, strict=True))
        )
        add_items(workspace, items)
        db.executemany(
            "INSERT INTO labels (item, classes, votes, method) VALUES (?, ?, ?, 'majority')",
            (
                (item_id(n), json.dumps({"sentiment": label}), json.dumps({"sentiment": {label: 3}}))
                for n, label in enumerate(labels)
            ),
        )


def measure(step: str, *arguments: object) -> None:
    done = run(sys.executable, *arguments)
    gigabytes = done.megabytes / 1000
    verdict = "yes" if done.seconds < LIMIT_SECONDS and gigabytes < LIMIT_GB else "NO"
    print(
        f"| {step} | {done.seconds:.1f} | {done.cpu_seconds:.1f} | {gigabytes:.2f} | {verdict} |", flush=True
    )


def main() -> None:
    parser = new_parser(__doc__, data=False)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="+", default=["huggingface"])
    parser.add_argument("--make", type=Path, metavar="DIR", help="only make the workspace, in this folder")
    options = parser.parse_args()
    if options.make:
        return make_workspace(options.make, options.items)
    with tempfile.TemporaryDirectory() as scratch:
        unsplit, workspace, out = (Path(scratch, name) for name in ("unsplit", "workspace", "out"))
        # In a process of its own too: a child's peak memory starts from its parent's.
        run(sys.executable, __file__, "--items", str(options.items), "--make", unsplit)
        print(f"{options.items:,} synthetic comments\n")
        print("| Step | Wall s | CPU s | Peak GB | Within the limits |\n|---|---|---|---|---|")
        measure("split", "-c", _SPLIT, shutil.copytree(unsplit, workspace))
        for name in options.formats:
            shutil.rmtree(workspace)
            shutil.copytree(unsplit, workspace)
            measure(f"export, {name}", "-m", "toxcurate", "-w", workspace, "export", out, "--format", name)
            measure(f"audit, {name}", "-m", "toxcurate", "audit", out)


if __name__ == "__main__":
    main()
