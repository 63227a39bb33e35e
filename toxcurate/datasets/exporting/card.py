"""The dataset card: what a reader needs to know before trusting or citing the dataset."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from toxcurate.datasets.exporting.columns import column_meanings
from toxcurate.datasets.exporting.formats import INDEX_FOLDER
from toxcurate.datasets.exporting.front_matter import front_matter
from toxcurate.datasets.exporting.provenance import JUDGMENTS_FILE, NO_LICENCE, SOURCES_FILE
from toxcurate.datasets.reading import (
    CHECKSUMS_FILE,
    Manifest,
    transcript_columns,
)
from toxcurate.datasets.rows import HELD
from toxcurate.schemas.flags import WITHHELD_CLIP
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.tables.own_exports import MANIFEST_FILE, RECIPE_FILE
from toxcurate.text.masking import EMAIL, MENTION, PHONE, REDACTED
from toxcurate.wording import counted

CARD_FILE = "README.md"
_MOST_ROWS = 30  # of sources and of licences; the file of sources has them all
_GRAVE_LEAK = 0.02  # of a split's rows; fewer can raise an accuracy by less than two points
_METHODS = {
    "majority": "by a majority of the annotators",
    "dawid-skene": "by Dawid and Skene's model of the annotators' errors",
    "expert": "by an expert's ruling",
    "gold": "as gold items",
    "imported": "in imported files, whose authors deserve the credit",
}


def render_card(manifest: Manifest, recipe: Recipe, sources: pd.DataFrame) -> str:
    blocks = [
        *_introduction(manifest, recipe),
        *_loading(manifest, recipe),
        *_statistics(manifest["statistics"], recipe),
        *_transcripts(manifest, recipe),
        _masking(manifest),
        *redacted_clips(manifest),
        *_labels(manifest, recipe),
        *_splits(manifest, recipe),
        *_credit(manifest, sources),
        "## Columns",
        _table(["Column", "Holds"], column_meanings(recipe, manifest["columns"]).items()),
        f"`{RECIPE_FILE}` has every setting, and the annotators' guidelines. `{MANIFEST_FILE}` has "
        f"this card's figures. `sha256sum --check {CHECKSUMS_FILE}` checks every file.",
    ]
    return front_matter(manifest, recipe) + "\n\n".join(filter(None, blocks)) + "\n"


def summary_sentence(manifest: Manifest, recipe: Recipe) -> str:
    total = manifest["statistics"]["total"]
    origin = f" from {counted(total['recordings'], 'recording')}" if total["recordings"] else ""
    return f"{counted(total['items'], recipe.unit)}{origin}, labelled for {', '.join(recipe.task_names)}."


def caveats(manifest: Manifest) -> list[str]:
    """What a reader must know of how the data was made."""
    annotation, found = manifest["annotation"], list(manifest["inherited"])
    if manifest["synthetic"]:
        found.append(f"The data is synthetic. {manifest['synthetic']}")
    if annotation["scripted"]:
        share = "Some" if annotation["annotators"] + annotation["experts"] else "The"
        found.append(f"{share} answers come from scripted annotators: programs, not people.")
    return found


def leak_warning(manifest: Manifest) -> list[str]:
    """A sentence, if the splits were kept as published and leak."""
    leaking = [split for split in manifest["audit"] if split["leaking_rows"]]
    counts = " and ".join(f"{s['leaking_rows']:,} of the {s['rows']:,} rows of {s['split']}" for s in leaking)
    if _leaks_gravely(manifest):
        return [f"These published splits leak in {counts}, so scores on them overstate a model's skill."]
    return [f"A few rows of these published splits match an earlier split: {counts}."] if leaking else []


def _leaks_gravely(manifest: Manifest) -> bool:
    return any(split["leaking_rows"] >= _GRAVE_LEAK * split["rows"] > 0 for split in manifest["audit"])


def warnings(manifest: Manifest) -> list[str]:
    """What nobody may miss. The Croissant description repeats it."""
    return [*caveats(manifest), *(leak_warning(manifest) if _leaks_gravely(manifest) else ())]


def _introduction(manifest: Manifest, recipe: Recipe) -> list[str]:
    style = f" It follows the style of {_plain(recipe.citation.rstrip('.'))}." if recipe.citation else ""
    return [
        f"# {_plain(recipe.title or recipe.name)}",
        f"{summary_sentence(manifest, recipe)} Made with toxcurate {manifest['toxcurate']}.{style}",
        *(f"**{_plain(sentence)}**" for sentence in warnings(manifest)),
        f"Content warning: {_plain(recipe.content_warning)}",
        manifest["note"],
    ]


def _loading(manifest: Manifest, recipe: Recipe) -> list[str]:
    if manifest["release"]:
        return [
            "## Rebuilding",
            "This release holds no text and no media. These commands fetch its sources, check each item, "
            "report what has been lost, and write the dataset:",
            "```sh\ncurate -w WORKSPACE rehydrate path/to/this/folder\n"
            "curate -w WORKSPACE export DATASET --keep-splits\n```",
        ]
    if manifest["format"] == "paper":
        command = f"curate import {recipe.name} path/to/this/folder"
        return ["## Loading", f"The files are in the paper's own layout. `{command}` reads them back."]
    remarks = {
        "huggingface": "The Parquet files hold the clips, and `clips/` has them again as plain files.",
        "csv": "`video` and `audio` are paths within this folder.",
        "jsonl": "`video` and `audio` are paths within this folder.",
        "webdataset": "Each sample has its clips beside its `json`.",
    }
    has_clips = "audio" in manifest["columns"] or "video" in manifest["columns"]
    guard = "A cell that a spreadsheet would run as a formula has an apostrophe put before it."
    return [
        "## Loading",
        '```python\nfrom datasets import load_dataset\n\ndataset = load_dataset("path/to/this/folder")\n```',
        "A task loads as a `ClassLabel`, in the order of its votes. The files hold the classes' names.",
        remarks[manifest["format"]] * has_clips,
        guard * (manifest["format"] == "csv"),
    ]


def _statistics(statistics: Mapping[str, Any], recipe: Recipe) -> list[str]:
    def by_group(title: str, groups: Mapping[str, Any]) -> str:
        pairs = [(task.name, name) for task in recipe.tasks for name in task.class_names]
        rows = [
            [
                *(group, counts["items"], counts["recordings"] or None, _duration(counts["seconds"])),
                *(counts["classes"][task][name] for task, name in pairs),
            ]
            for group, counts in [*groups.items(), ("Total", statistics["total"])]
        ]
        classes = [name if len(recipe.tasks) == 1 else f"{task}: {name}" for task, name in pairs]
        return _table([title, "Items", "Recordings", "Duration", *classes], rows)

    means = {
        "mean_words": "{:.2f} words",
        "mean_seconds": "{:.2f} s",
        "mean_hindi_share": "{:.1%} Hindi words",
    }
    known = [form.format(statistics[key]) for key, form in means.items() if statistics[key] is not None]
    labelled = statistics["labelled"]
    tasks = [(task.name, labelled[task.name], _condition(task)) for task in recipe.tasks]
    features = [(name, count, labelled[name]) for name, count in statistics["features"].items()]
    return [
        "## Statistics",
        by_group("Split", statistics["splits"]),
        by_group("Corpus", statistics["corpora"]) if statistics["corpora"] else "",
        _table(["Task", "Labelled items", "Applies only if"], tasks),
        _table(["Feature", "Items that have it", "Items that were asked"], features),
        "A cell is null where its question was not asked, does not apply, or is not settled. That never "
        "means no." * (min(labelled.values()) < statistics["total"]["items"]),
        f"On average, an item has {', '.join(known)}." if known else "",
    ]


def _condition(task: Task) -> str:
    return " and ".join(f"{name} is {' or '.join(classes)}" for name, classes in task.only_if.items())


def _transcripts(manifest: Manifest, recipe: Recipe) -> list[str]:
    names, sentences = transcript_columns(recipe), []
    where = f" in `{INDEX_FOLDER}/`" * (manifest["format"] == "paper")
    if makers := [f"{_plain(name)} ({counted(n, 'item')})" for name, n in manifest["recognisers"].items()]:
        sentences.append(f"The transcripts come from {', '.join(makers)}.")
    if manifest["corrected_texts"] and names.raw in manifest["columns"]:
        texts = counted(manifest["corrected_texts"], "transcript was", "transcripts were")
        sentences.append(f"{texts} corrected, and the column `{names.raw}`{where} has the earlier text.")
    if manifest["doubtful_texts"] and names.doubtful in manifest["columns"]:
        have = counted(manifest["doubtful_texts"], "item has", "items have")
        sentences.append(
            f"{have} a doubtful transcript: words may be wrong or missing. "
            f"The column `{names.doubtful}`{where} says which."
        )
        if rejected := manifest["disputed_texts"]:
            sentences.append(f"Annotators rejected {rejected:,} of those without agreeing on another.")
    return [" ".join(sentences)]


def _masking(manifest: Manifest) -> str:
    if not manifest["masked_texts"]:
        return ""
    changed = counted(manifest["masked_texts"], "text")
    return (
        f"Masking changed {changed}: `{PHONE}`, `{EMAIL}` or `{MENTION}` stands for a personal detail, and "
        f"`{REDACTED}` for words that the curator took out."
    )


def redacted_clips(manifest: Manifest) -> list[str]:
    """Sentences on the clips that were silenced or withheld."""
    sentences = []
    if manifest["silenced_clips"]:
        clips = counted(manifest["silenced_clips"], "clip is", "clips are")
        sentences.append(
            f"{clips} silent where a phone number, an e-mail address or redacted words are said."
        )
    if manifest["withheld_clips"]:
        have = counted(manifest["withheld_clips"], "item has", "items have")
        sentences.append(
            f"{have} the flag `{WITHHELD_CLIP}` and no clip, since a phone number, an e-mail address or "
            "redacted words are said at a time that is not known exactly."
        )
    return sentences


def _labels(manifest: Manifest, recipe: Recipe) -> list[str]:
    annotation, settings = manifest["annotation"], recipe.annotation
    blocks = ["## Labels"]
    by_task = {f" of {task}": counts for task, counts in manifest["task_methods"].items() if counts}
    for which, counts in (by_task or {"": manifest["methods"]}).items():
        ways = (f"{count:,} {_METHODS.get(method, method)}" for method, count in counts.items())
        blocks.append(f"How the labels{_plain(which)} were settled: {'; '.join(ways)}.")
    if annotation["judgments"]:
        names = {"annotators": "annotators", "experts": "experts", "scripted": "scripted annotators"}
        people = ", ".join(f"{name}: {annotation[key]}" for key, name in names.items() if annotation[key])
        short = ", or fewer where the first ones agreed" * settings.third_on_disagreement
        unheld = " on items that are not held" * (HELD in manifest["left_out"])
        agreement = [
            [
                *(row["task"], row["undefined"] or f"{row['fleiss_kappa']:.3f}"),
                row["kappa_interval"] and "{:.3f} to {:.3f}".format(*row["kappa_interval"]),
                None if row["undefined"] else f"{row['krippendorff_alpha']:.3f} ({row['alpha_level']})",
                row["items"],
            ]
            for row in annotation["agreement"]
        ]
        blocks += [
            f"The recipe asks for {counted(settings.annotators, 'judgment')} an item{short} ({people}). "
            f"`{JUDGMENTS_FILE}` has all {annotation['judgments']:,}{unheld}, under pseudonyms. "
            "Agreement rests on independent first answers, including those on items that were left out.",
            _table(["Task", "Fleiss' kappa", "95% interval", "Krippendorff's alpha", "Items"], agreement),
            *map(_plain, annotation["failed_gates"]),
        ]
        if settings.selection == "ranked":
            blocks.append("Batches favour rare classes, so the shares here are not those in the wild.")
    if manifest["missing_media"]:
        have = counted(
            manifest["missing_media"], "item has no clip, and carries", "items have no clip, and carry"
        )
        blocks.append(f"{have} the flag `missing_media`.")
    return [*blocks, _table(["Left out", "Items"], manifest["left_out"].items())]


def _splits(manifest: Manifest, recipe: Recipe) -> list[str]:
    settings = recipe.split
    method = (
        "The splits are the imported ones, kept as they were published."
        if manifest["kept_splits"]
        else f"Stratified on every task at {'/'.join(f'{ratio:g}' for ratio in settings.ratios)}, with seed "
        f"{settings.seed}. Each {settings.group_by}, re-upload and repeated text stays in one split."
    )
    counted = ["rows", "exact_duplicates", "near_duplicates", "shared_groups", "stock_phrases"]
    baselines = [
        [split["split"], task, f"{scores['majority_accuracy']:.1%}", f"{scores['lookup_accuracy']:.1%}"]
        for split in manifest["audit"]
        for task, scores in split["tasks"].items()
        if scores["majority_accuracy"] is not None
    ]
    return [
        "## Splits",
        method,
        *map(_plain, leak_warning(manifest)),
        *map(_plain, manifest["notes"]),
        "`curate audit` counts the rows that match an earlier split. A stock phrase is a few words spoken "
        "again in another recording, which is no leak." * bool(manifest["audit"]),
        _table(
            ["Split", *(name.replace("_", " ").capitalize() for name in counted)],
            ([split["split"], *(split[name] for name in counted)] for split in manifest["audit"]),
        ),
        _table(
            ["Split", "Task", "Accuracy of the majority class", "Accuracy of a lookup in train"], baselines
        ),
    ]


def _credit(manifest: Manifest, sources: pd.DataFrame) -> list[str]:
    by_licence = sources.groupby("licence")["items"].agg(["size", "sum"])
    by_licence = by_licence.sort_values("sum", ascending=False, kind="stable").head(_MOST_ROWS)
    listed = sources[sources["url"].notna()].head(_MOST_ROWS).drop(columns="source")
    licence = f"are under {_plain(manifest['licence'])}" if manifest["licence"] else "have no stated licence"
    return [
        "## Licences and credit",
        f"The labels {licence}. Media and text belong to their makers, whom `{SOURCES_FILE}` credits."
        + " Where no licence is stated, assume that all rights are reserved."
        * (NO_LICENCE in by_licence.index),
        _table(["Licence", "Sources", "Items"], by_licence.itertuples()),
        _table([name.capitalize() for name in listed], listed.itertuples(index=False)),
    ]


def _duration(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Columns that are empty throughout are dropped, and a table without rows is ""."""
    body = [[_cell(value) for value in row] for row in rows]
    used = [index for index in range(len(headings)) if any(row[index] for row in body)]
    lines = [[_plain(heading) for heading in headings], ["---"] * len(headings), *body] if body else []
    return "\n".join(f"| {' | '.join(line[index] for index in used)} |" for line in lines)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return _plain(value) if isinstance(value, str) else f"{value:,}"


def _plain(text: str) -> str:
    """Titles come from strangers, and must not turn into links, pictures or HTML."""
    text = re.sub(
        r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", re.sub(r"[\s\0-\x1f\x7f]+", " ", text)
    )
    return re.sub(r"&(?=#?\w+;)", "&amp;", text).replace("<", "&lt;")
