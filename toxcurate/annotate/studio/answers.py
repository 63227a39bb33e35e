"""Between an answer on the form and Label Studio's annotation of it, in both directions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from toxcurate.annotate.studio.form import BAD_CLIP, FEATURES, FLAG, RATIONALE, SUBJECT, TRANSCRIPT
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import JudgmentOutcome

MAX_TEXT_CHARACTERS = 10_000


@dataclass(frozen=True)
class Answer:
    """What someone enters for one item."""

    choices: Mapping[str, str] = field(default_factory=dict)  # a class by task, "yes" or "no" by feature
    bad_clip: bool = False
    skip: bool = False
    text: str | None = None  # the corrected transcript
    rationale: str | None = None
    seconds: float = 5.0


class Verdict(NamedTuple):
    """An annotation, validated. The fields are columns of `judgments`."""

    outcome: JudgmentOutcome
    answers: str = "{}"
    text: str | None = None
    rationale: str | None = None
    problem: str | None = None


def to_annotation(recipe: Recipe, answer: Answer) -> dict[str, Any]:
    """What the form would send."""
    features = {box.name for box in recipe.features}
    ticked = {name: [value] for name, value in answer.choices.items() if name not in features}
    ticked[FEATURES] = [name for name, value in answer.choices.items() if name in features and value == "yes"]
    ticked[FLAG] = [BAD_CLIP] if answer.bad_clip else []
    typed = {TRANSCRIPT: answer.text, RATIONALE: answer.rationale}
    entries = [(name, "choices", {"choices": values}) for name, values in ticked.items() if values]
    entries += [(name, "textarea", {"text": [text]}) for name, text in typed.items() if text]
    result = [
        {"from_name": name, "to_name": SUBJECT, "type": kind, "value": value} for name, kind, value in entries
    ]
    return {
        "result": [] if answer.skip else result,
        "was_cancelled": answer.skip,
        "lead_time": answer.seconds,
    }


class AnnotationReader:
    """Validates annotations against a recipe. The server accepts anything."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        # Thousands of annotations share a few dozen combinations of classes.
        self._judge_choices = lru_cache(maxsize=4096)(self._judge)

    def read(self, annotation: Mapping[str, Any], shown_text: str) -> Verdict:
        if annotation["was_cancelled"]:
            return Verdict("skipped")
        try:
            controls = _controls(annotation["result"])
        except InvalidAnswers as error:
            return Verdict("invalid", problem=str(error))
        text = " ".join(" ".join(controls.pop(TRANSCRIPT, ())).split())
        correction = text if text and text != " ".join(shown_text.split()) else None
        rationale = "\n".join(controls.pop(RATIONALE, ())).strip() or None
        outcome, answers, problem = self._judge_choices(tuple(controls.items()))
        return Verdict(outcome, answers, correction, rationale, problem)

    def _judge(
        self, controls: tuple[tuple[str, tuple[str, ...]], ...]
    ) -> tuple[JudgmentOutcome, str, str | None]:
        ticked = dict(controls)
        if BAD_CLIP in ticked.pop(FLAG, ()):
            return "bad-clip", "{}", None
        answers = dict.fromkeys(ticked.pop(FEATURES, ()), "yes")
        answers |= {name: " and ".join(values) for name, values in ticked.items() if values}
        try:
            return "answered", json.dumps(self._recipe.complete(answers)), None
        except InvalidAnswers as error:
            return "invalid", json.dumps(answers), str(error)[:500]


def _controls(result: Any) -> dict[str, tuple[str, ...]]:
    """The choices or texts of each control. A control that appears twice keeps both, and so fails later."""
    controls: dict[str, tuple[str, ...]] = {}
    for entry in result or ():
        match entry:
            case {"from_name": str(name), "value": {"choices": list(values)} | {"text": list(values)}}:
                pass
            case _:
                raise InvalidAnswers("the annotation has a part that is not on the form")
        for value in values:
            if not isinstance(value, str) or len(value) > MAX_TEXT_CHARACTERS:
                raise InvalidAnswers(
                    f"{name[:60]!r} is not text of at most {MAX_TEXT_CHARACTERS:,} characters"
                )
        # Half an emoji, which a browser can send, cannot be stored as UTF-8.
        texts = tuple(
            value if value.isascii() else value.encode(errors="replace").decode() for value in values
        )
        controls[name] = controls.get(name, ()) + texts
    return controls
