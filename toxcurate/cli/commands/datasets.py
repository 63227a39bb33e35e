"""The labelled data as a whole: `curate report`, `import`, `audit`, `export` and `rehydrate`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace, wants_json, workspace_root
from toxcurate.cli.printing import print_notes, print_outcomes, print_result, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.datasets.audit import Audit

app = Commands()

_COUNTS = ("split", "rows", "exact_duplicates", "near_duplicates", "shared_groups")
_COUNTS_IF_ANY = ("exact_duplicates_of_train", "stock_phrases", "shared_speakers", "shared_files")
Format = Literal["huggingface", "csv", "jsonl", "webdataset", "paper"]
_FAILURES_SHOWN = 10


@app.command()
def report(
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Where to write. Default: report.html in the workspace."),
    ] = None,
) -> None:
    """Write one self-contained HTML page: funnel, class balance, agreement, pace and disputes.

    Example: curate report --out progress.html
    """
    path = tc.report(open_workspace(), out)
    print_result({"report": path.absolute()}, f"Wrote {path}. Open it in a browser.")


@app.command("import")
def import_(
    file_format: Annotated[str, Argument(metavar="FORMAT", help="A recipe's name, or label-studio.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of them.")],
    media_root: Annotated[
        Path | None, Option(metavar="DIR", help="A folder that holds the files that the rows name.")
    ] = None,
    label_map: Annotated[
        list[str] | None,
        Option("--map", metavar="[TASK:]LABEL=CLASS", help="What a label means. LABEL=skip omits it."),
    ] = None,
    order: Annotated[
        list[str] | None, Option(metavar="TASK=CLASS,...", help="The order of a task's one-hot lists.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="The rows' split, if not the one in the file's name.")
    ] = None,
) -> None:
    """Bring in a published dataset, or a Label Studio export, with its labels.

    Example: curate import detoxy train.csv valid.csv test.csv --media-root corpora
    """
    orders = {
        task: [name.strip() for name in names.split(",")] for task, names in _pairs(order, "--order").items()
    }
    workspace, meanings = open_workspace(), _pairs(label_map, "--map")
    outcomes = tc.import_(
        workspace, file_format, paths, media_root=media_root, label_map=meanings, orders=orders, split=split
    )
    print_outcomes(outcomes, noun="file")


def _pairs(given: list[str] | None, option: str) -> dict[str, str]:
    pairs = [entry.rpartition("=") for entry in given or ()]
    if not all(left.strip() and right.strip() for left, _, right in pairs):
        raise BadParameter("write a name, an equals sign and a value", param_hint=option)
    return {left.strip(): right.strip() for left, _, right in pairs}


@app.command()
def audit(
    dataset: Annotated[
        Path | None,
        Argument(help="An export, a folder of split files, or a table. Default: the workspace's splits."),
    ] = None,
    train: Annotated[list[Path] | None, Option(metavar="FILE", help="A training file.")] = None,
    validation: Annotated[
        list[Path] | None, Option("--validation", "--dev", metavar="FILE", help="A validation file.")
    ] = None,
    test: Annotated[list[Path] | None, Option(metavar="FILE", help="A test file.")] = None,
    text: Annotated[str | None, Option(metavar="COLUMN", help="The column of texts.")] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of videos, or of other groups.")
    ] = None,
    label: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column of labels.")] = None,
    published: Annotated[
        bool, Option("--published", help="Audit the workspace's imported splits, not its own.")
    ] = False,
) -> None:
    """Count each split's rows that match an earlier split. Leaks make the exit status 1.

    Example: curate audit --train train.tsv --test test.tsv
    """
    columns = tc.Columns(text, group, tuple(label or ()))
    files = {"train": train or [], "validation": validation or [], "test": test or []}
    if dataset and any(files.values()):
        raise CurateError("Name either a dataset, or files with --train and --test.")
    if any(files.values()):
        result = tc.audit_files(files, columns)
    else:
        result = tc.audit(dataset or open_workspace(), columns, published=published)
    if wants_json():
        print_rows(result.splits)
    else:
        _print_audit(result)
    leaking = [split.split for split in result.splits if split.leaks]
    verdict = f"Leaks into {', '.join(leaking)}." if leaking else "No leak found."
    print_notes(f"{verdict} Compared by: {', '.join(result.compared) or 'nothing'}.")
    if leaking:
        raise Exit(1)


def _print_audit(result: "Audit") -> None:
    splits = [asdict(split) for split in result.splits]
    print_rows(splits, [*_COUNTS, *(name for name in _COUNTS_IF_ANY if any(s[name] for s in splits))])
    tasks = [
        {
            "split": split.split,
            "task": name,
            "majority": None if task.majority_accuracy is None else f"{task.majority_accuracy:.1%}",
            "lookup": None if task.lookup_accuracy is None else f"{task.lookup_accuracy:.1%}",
            "conflicting_labels": task.conflicting_labels,
            "missing_classes": task.missing_classes or None,
            "not_in_train": task.unseen_classes or None,
        }
        for split in result.splits
        for name, task in split.tasks.items()
    ]
    if tasks:
        print()
        print_rows(tasks)


@app.command()
def export(
    out: Annotated[Path, Argument(metavar="OUT", help="A new folder, or an earlier export to replace.")],
    format: Annotated[Format, Option(help="paper is the recipe's own layout.")] = "huggingface",
    release: Annotated[
        bool, Option("--release", help="Ids, spans and labels only, for `curate rehydrate`.")
    ] = False,
    keep_splits: Annotated[
        bool, Option("--keep-splits", help="Keep the imported splits, even if they leak.")
    ] = False,
    seed: Annotated[int | None, Option(help="Of the split. Default: the recipe's.")] = None,
    group_by: Annotated[
        Literal["video", "channel", "speaker"] | None, Option(help="What stays in one split.")
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Skip the recipe's subsets: agreeing tasks, balance, trigger test.")
    ] = False,
    runs: Annotated[int, Option(metavar="N", help="Split N times, into OUT/run-01 and so on.")] = 1,
    shots: Annotated[int | None, Option(metavar="K", help="Keep K training items per class.")] = None,
    shots_task: Annotated[
        str | None, Option(metavar="TASK", help="Whose classes --shots counts. Default: the first task.")
    ] = None,
    licence: Annotated[
        str | None, Option("--licence", "--license", metavar="ID", help="Of the labels, as in cc-by-4.0.")
    ] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="A paragraph for the card.")] = None,
) -> None:
    """Write a dataset with splits that do not leak.

    Example: curate export dataset
    """
    options = tc.ExportOptions(
        format=format,
        release=release,
        seed=seed,
        group_by=group_by,
        keep_splits=keep_splits,
        select=not everything,
        runs=runs,
        shots=shots,
        shots_task=shots_task,
        licence=licence,
        note=note,
    )
    results = tc.export(open_workspace(), out, options)
    for result in results:
        sizes = ", ".join(f"{split} {rows:,}" for split, rows in result.splits.items())
        lines = [f"Wrote {counted(sum(result.splits.values()), 'item')} to {result.folder}: {sizes}."]
        lines += [f"Left out {count:,}: {reason}." for reason, count in result.left_out.items()]
        if result.missing_media:
            lines.append(
                f"Flagged missing_media, for want of a clip: {counted(result.missing_media, 'item')}."
            )
        print_result(result, *lines, *result.notes)
    if failures := results[0].failures:
        print_notes(*(f"failed  {f.subject}: {f.detail}" for f in failures[:_FAILURES_SHOWN]))
        clips = counted(len(failures), "clip")
        sys.exit(f"{clips} could not be made. Scrape the sources again, then export again.")


@app.command()
def rehydrate(
    options: "tc.ScrapeOptions",
    release: Annotated[
        Path, Argument(metavar="RELEASE", help="A folder from `curate export --release`, or mob.csv.")
    ],
    transcribe: Annotated[bool, Option(help="Transcribe afresh, where the recipe needs text.")] = True,
) -> None:
    """Rebuild a release from its ids, and report the loss per class and split.

    The workspace is made if there is none. Run the command again to resume, or to try lost videos again.

    Example: curate -w rebuilt rehydrate release
    """
    root = workspace_root()
    result = tc.rehydrate(root, release, options, transcribe=transcribe)
    print_rows({**asdict(loss), "lost_share": loss.lost / loss.items} for loss in result.losses)
    lines = [f"failed  {failure.subject}: {failure.detail or failure.reason}" for failure in result.failures]
    lines.append(f"Rebuilt {result.rebuilt:,} of {counted(result.items, 'item')} in {root.resolve()}.")
    lines += [f"Lost {count:,}: {reason}." for reason, count in result.reasons.items()]
    if result.unchecked:
        lines.append(f"{counted(result.unchecked, 'clip')} had no fingerprint to be checked against.")
    if result.rebuilt:
        keep = " --keep-splits" * any(loss.split for loss in result.losses)
        lines.append(f"Next: curate -w {shlex.quote(str(root))} export DATASET{keep}")
    print_notes(*lines)
    if result.failures:
        raise Exit(1)
