"""The labelled items of a workspace, as the one frame that splits, audits and exports are made from."""

import json
import re
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import pandas as pd

from toxcurate.annotate.answers import class_reader
from toxcurate.curate.copies import find_repeats
from toxcurate.curate.redactions import Redactor
from toxcurate.schemas.addresses import youtube_id
from toxcurate.schemas.flags import is_held_from_export
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.masking import mask_mentions
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import exports
from toxcurate.workspace.queries.frames import as_records, map_distinct
from toxcurate.workspace.queries.rows import snapshot

COLUMNS = (
    *("id", "source", "recording", "url", "video_id", "channel", "speaker", "corpus", "name", "licence"),
    *("language", "start", "end", "text", "roman", "video", "audio", "flags"),
    *("published_id", "published_split"),
    # No task's name starts with an underscore.
    *("_votes", "_method", "_methods", "_hindi_share", "_confidence"),
    *("_former_text", "_corrected", "_recogniser", "_kept"),
)
# The source of a comment whose video is unknown is its whole table.
TABLE_SOURCE = re.compile("table-[0-9a-f]{16}")
HELD = "held by a flag"
_TEXTS = ("text", "roman", "_former_text")
# An imported cell that is a fraction, or an id too long for a phone number, has many digits and no contact.
_SCORE_OR_ID = re.compile(r"-?\d{1,3}\.\d+(?:e-?\d+)?|[\da-f-]{16,}")
# A transcript's label for someone whom it does not name: SPEAKER_00, Speaker B, S1, 2, MAN 2, Host.
_NAMELESS = (
    r"(?i)(?:(?:un(?:known|identified)|off-?screen)[ _]?)?"
    r"(?:speaker|spk|voice|person|participant|user|caller|host|guest|interviewe[er]|narrator|announcer|anchor"
    r"|reporter|moderator|audience|crowd|all|both|(?:wo)?man|(?:fe)?male|boy|girl|child|वक्ता|स्पीकर|[a-z])?"
    r"(?:[ _](?:speaker|voice))?(?:[ _#-]*\d+|[ _-][a-z])?"
)


@dataclass(frozen=True)
class LabelledRows:
    """`frame` has `COLUMNS`, then a column per task and feature, which is NA where the item has no answer.

    `left_out` counts other items, by reason. Held items count as left out. Those with a label stay in
    `frame`, since their splits bind the other items of their recordings.
    """

    frame: pd.DataFrame
    left_out: dict[str, int]
    copies: list[tuple[str, str]] = field(default_factory=list)  # sources that hold the same material
    held: frozenset[str] = frozenset()  # the items, labelled or not, that a flag keeps out of exports
    common_items: frozenset[str] = frozenset()  # those that repeat a passage that many recordings have


def labelled_rows(workspace: Workspace, *, masked: bool = True) -> LabelledRows:
    """A row per current item that has a label on some task, in the order of their ids.

    With `masked`, the text is as an export holds it. `recording` is what a row is grouped by: its video,
    or the video or call that a corpus's file was cut from. A comment whose video is unknown has none.
    `_former_text` is the raw transcript of a row that is `_corrected`, and `_recogniser` is what made it.
    `_kept` is JSON, with the columns that an import carried along. `_masked` says whether masking changed the
    text. `_silences` is JSON, with the start and end of each redacted stretch. Where those are estimated,
    the row has a `_withheld_clip`, and is `_unreleasable` if rebuilding it would bring the words back.
    """
    recipe, repeats = workspace.recipe, find_repeats(workspace)
    with snapshot(workspace):
        frame, sources = exports.labelled_items(workspace), exports.source_details(workspace)
        unlabelled = exports.unlabelled_items(workspace)
        redactor = Redactor(workspace) if masked else None

    held = _held_items(frame) | _held_items(unlabelled)
    reasons = unlabelled["reason"][~unlabelled["id"].isin(held)]
    left_out = {str(reason): int(count) for reason, count in reasons.value_counts().sort_index().items()}
    if held:
        left_out[HELD] = len(held)

    sources = sources[["source", "url", "corpus", "licence", "language", "recogniser"]].assign(
        video_id=map_distinct(sources["url"], youtube_id),
        channel=sources["channel_id"].fillna(sources["channel"]),
    )
    frame = frame.merge(sources, on="source", how="left")
    frame["video_id"] = frame["video_id"].fillna(frame["given_video_id"])
    frame["_corrected"] = frame["_former_text"].notna()
    frame["_recogniser"] = frame["recogniser"].where(frame["_transcribed"] == 1)
    if recipe.unit == "comment":
        frame["recording"] = frame["source"].mask(frame["source"].str.startswith("table-"))
    else:
        frame["recording"] = frame["recording"].fillna(frame["source"])
        frame["speaker"] = known_speakers(frame)

    codes, distinct = pd.factorize(frame["classes"])
    read_classes = class_reader(recipe)
    answers = pd.DataFrame([_answers(recipe, read_classes(stored)) for stored in distinct], dtype="str")
    answers = answers.reindex(columns=list(recipe.allowed_answers)).astype("str")
    frame = pd.concat([frame[list(COLUMNS)], answers.take(codes).reset_index(drop=True)], axis=1)
    fits = frame[list(recipe.task_names)].notna().any(axis=1)
    if unfitting := int((~fits & ~frame["id"].isin(held)).sum()):
        left_out["labelled for other tasks or constraints than the recipe has now"] = unfitting
    frame = frame[fits].sort_values("id", ignore_index=True)

    no_text = pd.Series(index=frame.index, dtype="str")
    frame = frame.assign(_masked=False, _silences=no_text, _withheld_clip=False, _unreleasable=False)
    if redactor:
        frame = _masked(frame, recipe, redactor)
    return LabelledRows(frame, left_out, repeats.pairs, held, repeats.common_items)


def known_speakers(frame: pd.DataFrame) -> pd.Series:
    """Who speaks each row, under a name that means the same person in every source."""
    # The speaker of a corpus's whole file is stored as its source's channel.
    of_file = frame["channel"].where(frame["url"].isna())
    is_local = (frame["_speaker_in_transcript"] == 1) & frame["speaker"].str.fullmatch(_NAMELESS, na=False)
    local = of_file.fillna(frame["speaker"] + " in " + frame["source"])
    return frame["speaker"].mask(is_local, local).fillna(of_file)


def _masked(frame: pd.DataFrame, recipe: Recipe, redactor: Redactor) -> pd.DataFrame:
    """The rows without their redacted words, and without mentions where the recipe masks those."""
    setting, written = recipe.export.mask_personal, frame["text"]
    masks_mentions = setting or (setting is None and recipe.unit == "comment")
    if masks_mentions:
        frame = frame.assign(**{name: _without_mentions(frame[name]) for name in _TEXTS})

    def mask_kept(item: str, stored: str) -> str:
        cells = json.loads(stored)
        for name, cell in cells.items():
            if not _SCORE_OR_ID.fullmatch(cell):
                cells[name] = redactor.remark(item, mask_mentions(cell) if masks_mentions else cell)
        return json.dumps(cells)

    is_redacted, rows = frame["id"].isin(redactor.items), []
    for id, text, roman, former, kept in as_records(frame.loc[is_redacted, ["id", *_TEXTS, "_kept"]]):
        item = redactor.items[id]
        is_curated = any(not redaction.contact for redaction in item.redactions)
        withheld = not item.is_measured and recipe.modalities != ("text",)
        rows.append(
            (
                *redactor.transcript(id, text, roman),
                former and redactor.mask(id, former),
                kept and mask_kept(id, kept),
                json.dumps(list(chain(*item.silences))) if item.is_measured else None,
                withheld,
                withheld or (is_curated and not item.is_measured),
            )
        )
    frame = frame.assign(_kept=map_distinct(frame["_kept"].mask(is_redacted), partial(mask_kept, "")))
    names = [*_TEXTS, "_kept", "_silences", "_withheld_clip", "_unreleasable"]
    for name, values in zip(names, zip(*rows, strict=True), strict=False):
        frame.loc[is_redacted, name] = pd.array(values, frame[name].dtype)
    return frame.assign(_masked=frame["text"] != written)


def _without_mentions(texts: pd.Series) -> pd.Series:
    has_sign = texts.str.contains("[@\uff20]", na=False)
    return texts.mask(has_sign, map_distinct(texts.where(has_sign), mask_mentions))


def _held_items(items: pd.DataFrame) -> frozenset[str]:
    holding = [flags for flags in items["flags"].unique() if is_held_from_export(json.loads(flags))]
    return frozenset(items["id"][items["flags"].isin(holding)])


def _answers(recipe: Recipe, stored: dict[str, str]) -> dict[str, str]:
    """A label's classes, and those that follow from them. None if it breaks a constraint that is newer."""
    known = recipe.with_derived(recipe.derive(stored))
    return {} if recipe.broken_constraint(known) else known
