"""The answers of a ready-made Hugging Face classifier, with its own head."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.answers.base import UNNAMED, Answers, Verdicts
from toxcurate.models.answers.class_map import ClassMap
from toxcurate.models.base import texts_of
from toxcurate.models.data import check_inputs
from toxcurate.models.runs import MANIFEST
from toxcurate.tables import TABLE_SUFFIXES
from toxcurate.text.pretrained_classifier import PretrainedClassifier

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def names_classifier(given: object) -> bool:
    """Whether it is a Hugging Face model's folder, or an `owner/name` that is no slip for a path here."""
    if not isinstance(given, str | Path):
        return False
    if (path := Path(given)).exists():
        return (path / "config.json").is_file() and not (path / MANIFEST).exists()
    is_local = path.parent.exists() or path.suffix.lower() in (".json", *TABLE_SUFFIXES)
    return not is_local and _HUB_NAME.fullmatch(path.as_posix()) is not None


class ReadyMade:
    """Answers as a run does, for one task called `label`."""

    inputs = ("text",)

    def __init__(self, name: str | Path) -> None:
        self.name = Path(name).as_posix()
        try:
            self.classifier = PretrainedClassifier(self.name)
        except CurateError as error:
            if Path(name).exists():
                raise
            raise CurateError(
                f"There is no run {name} here, so it was taken for a model on the Hub. {error}"
            ) from error

    def verdicts(self, texts: list[str]) -> dict[str, Verdicts]:
        scores = pd.DataFrame(self.classifier.predict_proba(texts), columns=self.classifier.labels)
        return {UNNAMED: Verdicts(scores=scores, multi_label=self.classifier.multi_label)}

    def predict(self, rows: pd.DataFrame) -> list[dict[str, Any]]:
        """As `Run.predict`. A multi-label answer is the list of the labels that are more likely than not."""
        labels, found = self.classifier.labels, []
        for probs in self.classifier.predict_proba(texts_of(rows)):
            likely = [label for label, prob in zip(labels, probs, strict=True) if prob >= 0.5]
            answer = likely if self.classifier.multi_label else labels[probs.argmax()]
            scores = dict(zip(labels, probs.round(6).tolist(), strict=True))
            found.append({UNNAMED: answer, "scores": {UNNAMED: scores}})
        return found


def classifier_answers(name: str | Path, mapping: ClassMap, split: str) -> Answers:
    rows = mapping.data.rows_to_score(split)
    check_inputs(rows, ReadyMade.inputs, str(name))
    model = ReadyMade(name)
    mapping.translate(model.verdicts([]), model.name)  # labels that do not fit are refused before the work
    found = mapping.translate(model.verdicts(texts_of(rows)), model.name)
    return Answers(model.name, mapping.data, split, rows, *found, leaks_checked=False)
