"""The labelling form that a recipe generates, and the annotations that Label Studio makes of answers."""

import html
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from toxcurate.annotate.questions import questions_of
from toxcurate.annotate.questions.transcript import TranscriptQuestion
from toxcurate.annotate.studio.controls import (
    BAD_CLIP,
    FEATURES,
    FLAG,
    RATIONALE,
    STAMP,
    SUBJECT,
    TRANSCRIPT,
    UNSEEN,
    Controls,
)
from toxcurate.curate.media.suffixes import AUDIO_SUFFIXES
from toxcurate.files import digest
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import JudgmentOutcome
from toxcurate.schemas.tasks import spelling_key

DOUBT_NOTICE = "The machine was unsure of this transcript. Please listen, and correct it where it is wrong."

_DEFINING = {"name", "unit", "modalities", "guidelines", "tasks", "features", "constraints"}
_STYLE = files(__package__).joinpath("form.css")
MAX_TEXT_CHARACTERS = 10_000


def shows_clip(recipe: Recipe) -> bool:
    return recipe.modalities != ("text",)


def takes_corrections(recipe: Recipe) -> bool:
    return shows_clip(recipe) and "text" in recipe.modalities


def has_context(recipe: Recipe) -> bool:
    return shows_clip(recipe) and recipe.annotation.context


def player(url: str, lead_in: str | None = None) -> str:
    """Label Studio's own players cannot start by themselves. No text of a user's may enter this HTML."""
    tag = "audio" if url.lower().endswith(tuple(AUDIO_SUFFIXES)) else "video"
    extra = f' data-lead-in="{html.escape(lead_in)}"' if lead_in else ""
    return f'<{tag} src="{html.escape(url)}"{extra} autoplay controls playsinline></{tag}>'


def form_definition(recipe: Recipe) -> str:
    """As JSON, the part of a recipe that gives an answer its meaning. It is a recipe itself."""
    return recipe.model_dump_json(include=_DEFINING, exclude_defaults=True)


def form_stamp(recipe: Recipe) -> str:
    return f"form-{digest(form_definition(recipe))}"


def label_config(
    recipe: Recipe, *, expert: bool = False, guarded: bool = True, retired: Iterable[str] = ()
) -> str:
    """The form's XML. It shows the fields that `delivery.py` gives a task."""
    # By these classes, the add-on knows which of its buttons are of use.
    has = {
        "clips": shows_clip(recipe),
        "pictures": "video" in recipe.modalities,
        "context": has_context(recipe),
    }
    root = Element(
        "View", className=" ".join(["toxcurate-form", *(f"toxcurate-has_{n}" for n in has if has[n])])
    )
    SubElement(root, "Style").text = _STYLE.read_text(encoding="utf-8")
    item, questions = (SubElement(root, "View", className="toxcurate-column") for _ in range(2))
    if shows_clip(recipe):
        SubElement(item, "HyperText", name=SUBJECT, value="$player", inline="true")
    if "text" in recipe.modalities:
        if has_context(recipe):
            _add_text(item, "_before", "$before", "toxcurate-context")
        _add_text(item, "_text" if shows_clip(recipe) else SUBJECT, "$text", "toxcurate-text")
        _add_text(item, "_roman", "$roman", "toxcurate-aside")
        if has_context(recipe):
            _add_text(item, "_after", "$after", "toxcurate-context")
    # An annotator's only note is the notice of doubt. An expert's holds votes, which belong by the questions.
    if takes_corrections(recipe) and not expert:
        _add_text(item, "_note", "$note", "toxcurate-notice")
    else:
        _add_text(questions, "_note", "$note", "toxcurate-note")
    controls = Controls(item, questions, recipe)
    if takes_corrections(recipe):
        TranscriptQuestion().add_control(controls)
    for question in questions_of(recipe).values():
        if question.is_asked:
            question.add_control(controls)
    controls.add_flag("Bad clip" if shows_clip(recipe) else "Unusable text")
    controls.add_stamp(form_stamp(recipe), retired)
    if expert:
        controls.add_text_box(RATIONALE, "Rationale: why is this the answer?")
    keys = " · ".join(f"{key}: {action}" for key, action in _commands(recipe, expert, guarded).items())
    SubElement(SubElement(questions, "View", className="toxcurate-keys"), "Header", value=keys, size="5")
    return tostring(root, encoding="unicode")


def instructions(recipe: Recipe) -> str:
    """The content warning and the guidelines as HTML. HTML within the guidelines stays text."""
    from markdown_it import MarkdownIt

    guidelines = MarkdownIt("js-default").render(recipe.guidelines)
    warning = (
        f"<p class='warning'><strong>Content warning.</strong> {html.escape(recipe.content_warning)}</p>"
    )
    return f"<h1>{html.escape(recipe.title or recipe.name)}</h1>{warning}{guidelines}"


def _commands(recipe: Recipe, expert: bool, guarded: bool) -> dict[str, str]:
    if not guarded:
        return {"Ctrl+Enter": "submit", "Ctrl+Space": "skip"}
    commands = {"Enter": "submit", "Minus": "skip"}
    if shows_clip(recipe):
        commands["Space"] = "play or pause"
    if takes_corrections(recipe):
        commands["F2"] = "transcript"
    if expert:
        commands["F4"] = "rationale"
    return commands | {"← →": "earlier items"}


def _add_text(parent: Element, name: str, value: str, css_class: str) -> None:
    SubElement(SubElement(parent, "View", className=css_class), "Text", name=name, value=value)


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
    text: str | None = None  # None where the transcript was left alone, and "" where its box was emptied
    rationale: str | None = None
    problem: str | None = None


def to_annotation(recipe: Recipe, answer: Answer, stamp: str = "") -> dict[str, Any]:
    """What the form with this stamp would send."""
    features = {box.name for box in recipe.features}
    ticked = {name: [value] for name, value in answer.choices.items() if name not in features}
    ticked[FEATURES] = [name for name, value in answer.choices.items() if name in features and value == "yes"]
    ticked[FLAG] = [BAD_CLIP] if answer.bad_clip else []
    ticked[STAMP] = [stamp] if stamp else []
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


def stamp_of(annotation: Mapping[str, Any]) -> str:
    """Empty if the page that sent it had none."""
    for entry in annotation["result"] if isinstance(annotation["result"], list) else ():
        match entry:
            case {"from_name": name, "value": {"choices": [str(stamp)]}} if name == STAMP:
                return stamp
    return ""


class AnnotationReader:
    """Validates annotations against one form. The server accepts anything."""

    def __init__(self, recipe: Recipe, *, retired: Collection[str] = ()) -> None:
        """`retired` are questions of an earlier form, whose answers stay in an annotation that is changed."""
        self._recipe = recipe
        self._retired = set(retired) - recipe.allowed_answers.keys()
        # Thousands of annotations share a few dozen combinations of classes.
        self._judge_choices = lru_cache(maxsize=4096)(self._judge)

    def read(
        self, annotation: Mapping[str, Any], shown_text: str, asked: tuple[str, ...] | None = None
    ) -> Verdict:
        """`asked` narrows the form, as the task did."""
        if annotation["was_cancelled"]:
            return Verdict("skipped")
        try:
            controls = _controls(annotation["result"])
        except InvalidAnswers as error:
            return Verdict("invalid", problem=str(error))
        text = " ".join(" ".join(controls.pop(TRANSCRIPT, ())).split())
        correction = text if text and text != " ".join(shown_text.split()) else None
        # Our pages send the box even when it is untouched, so someone who emptied it has approved nothing.
        if not text and shown_text and STAMP in controls and takes_corrections(self._recipe):
            correction = ""
        rationale = "\n".join(controls.pop(RATIONALE, ())).strip() or None
        outcome, answers, problem = self._judge_choices(tuple(controls.items()), asked)
        return Verdict(outcome, answers, correction, rationale, problem)

    def _judge(
        self, controls: tuple[tuple[str, tuple[str, ...]], ...], asked: tuple[str, ...] | None
    ) -> tuple[JudgmentOutcome, str, str | None]:
        ticked = {name: values for name, values in controls if not name.startswith(UNSEEN)}
        if BAD_CLIP in ticked.pop(FLAG, ()):
            return "bad-clip", "{}", None
        answers = dict.fromkeys(ticked.pop(FEATURES, ()), "yes")
        answers |= {name: " and ".join(values) for name, values in ticked.items() if values}
        try:
            return "answered", json.dumps(self._recipe.complete(self._shown(answers, asked), asked)), None
        except InvalidAnswers as error:
            return "invalid", json.dumps(answers), str(error)[:500]

    def _shown(self, answers: Mapping[str, str], asked: tuple[str, ...] | None) -> dict[str, str]:
        """Without the answers to hidden questions, which a page still sends. An alias becomes its class."""
        hidden = self._retired | {
            name for name in self._recipe.allowed_answers if asked is not None and name not in asked
        }
        shown = {name: value for name, value in answers.items() if name not in hidden}
        for task in self._recipe.tasks:
            if any(name in shown and shown[name] not in classes for name, classes in task.only_if.items()):
                shown.pop(task.name, None)
            elif task.name in shown:
                shown[task.name] = task.spellings().get(spelling_key(shown[task.name]), shown[task.name])
        return shown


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
