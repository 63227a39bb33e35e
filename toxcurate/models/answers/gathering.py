"""Telling a run, a table and a ready-made classifier apart, and finding the dataset that each answers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, cast

import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.answers.base import Answers
from toxcurate.models.answers.class_map import ClassMap, Pairs, check_used
from toxcurate.models.answers.from_classifier import classifier_answers, names_classifier
from toxcurate.models.answers.from_run import run_answers
from toxcurate.models.answers.from_table import table_answers
from toxcurate.models.data import Data, read_versions
from toxcurate.models.runs import Run, load_runs
from toxcurate.tables import TABLE_SUFFIXES

# A run, a folder of repeated runs, a table of predictions, or a Hugging Face classifier's name or folder.
Answerer: TypeAlias = Run | str | Path | pd.DataFrame
Versions = Sequence[ClassMap]  # each splitting of one dataset


def answers_on(
    answerer: Answerer,
    dataset: Data | str | Path | None,
    split: str,
    mapping: Pairs | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Answers]:
    """A model's answers on one split. By default the dataset is the one that each run was trained on."""
    versions = (
        _own_versions(answerer, mapping) if dataset is None else read_mapped([dataset], mapping, columns)[0]
    )
    return gather_answers(answerer, versions, split)


def read_mapped(
    datasets: Sequence[Data | str | Path], mapping: Pairs | None, columns: Mapping[str, str] | None = None
) -> list[Versions]:
    found: list[Versions] = [
        [ClassMap(mapping, data, columns) for data in read_versions(each)] for each in datasets
    ]
    check_used([versions[0] for versions in found])
    return found


def gather_answers(answerer: Answerer, versions: Versions, split: str) -> list[Answers]:
    """One set of answers, or one for each of a folder's repeated runs."""
    runs = _runs(answerer)
    if len(versions) > 1 and not 1 < len(runs) <= len(versions):
        raise CurateError(
            f"The dataset holds {len(versions)} splittings. Name one, such as {versions[0].data.folder}."
        )
    if runs:
        return [run_answers(run, versions[number % len(versions)], split) for number, run in enumerate(runs)]
    answers_of = classifier_answers if names_classifier(answerer) else table_answers
    return [answers_of(cast(Path, answerer), versions[0], split)]


def _runs(answerer: Answerer) -> list[Run]:
    """The runs that are meant, which are none for a table or a classifier. Anything else is refused."""
    if isinstance(answerer, pd.DataFrame) or names_classifier(answerer):
        return []
    if isinstance(answerer, str | Path):
        path = Path(answerer)
        if path.is_file() or (path.suffix.lower() in TABLE_SUFFIXES and not path.exists()):
            return []
    return load_runs(answerer)


def _own_versions(answerer: Answerer, mapping: Pairs | None) -> Versions:
    if not (runs := _runs(answerer)):
        name = "The table" if isinstance(answerer, pd.DataFrame) else answerer
        raise CurateError(f"{name} is not a run, so it has no dataset of its own. Name the one to score on.")
    places = [run.manifest.dataset or "" for run in runs]
    if not all(place and Path(place).is_dir() for place in places):
        raise CurateError(f"The dataset that {runs[0].folder} was trained on is not to be found. Name it.")
    distinct = list(dict.fromkeys(places))
    read = dict(zip(distinct, read_mapped(distinct, mapping), strict=True))
    return [read[place][0] for place in places]
