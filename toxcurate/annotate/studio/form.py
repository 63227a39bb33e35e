"""The labelling form that a recipe generates, and the annotations that Label Studio makes of answers."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from toxcurate.curate.media.suffixes import AUDIO_SUFFIXES
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import JudgmentOutcome
from toxcurate.schemas.tasks import BAD_CLIP_HOTKEY

# The underscore keeps these apart from a recipe's tasks. `addon/labelling.js` knows the two boxes.
FLAG, FEATURES, TRANSCRIPT, RATIONALE = "_flag", "_features", "_transcript", "_rationale"
BAD_CLIP = "bad-clip"
SUBJECT = "_subject"  # the object that every answer is attached to
DOUBT_NOTICE = "The machine was unsure of this transcript. Please listen, and correct it where it is wrong."

_KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"
_STYLE = """
.toxcurate-form { display: flex; flex-wrap: wrap; gap: 8px 32px; }
.toxcurate-column { flex: 1 1 380px; max-width: 760px; }
.toxcurate-form video { width: 100%; max-height: 46vh; background: black; }
.toxcurate-form audio { width: 100%; }
.toxcurate-text span { font-size: 22px !important; line-height: 1.5 !important; }
.toxcurate-aside .htx-richtext { opacity: 0.7; }
.toxcurate-notice span { font-weight: 600; }
.toxcurate-form .lsf-choice { margin-right: 12px; }
.toxcurate-form sup { font-size: 13px; top: 0; margin-left: 4px; }
.lsf-sidepanels { padding: 0 !important; }
.lsf-sidepanels__wrapper { display: none; }
"""
_SMALL_PRINT = "margin: 12px 0 0; font-size: 13px; font-weight: 400; opacity: 0.7"
MAX_TEXT_CHARACTERS = 10_000


def shows_clip(recipe: Recipe) -> bool:
    return recipe.modalities != ("text",)


def takes_corrections(recipe: Recipe) -> bool:
    return shows_clip(recipe) and "text" in recipe.modalities


def player(url: str) -> str:
    """Label Studio's own players cannot start by themselves. No text of a user's may enter this HTML."""
    tag = "audio" if url.lower().endswith(tuple(AUDIO_SUFFIXES)) else "video"
    return f'<{tag} src="{html.escape(url)}" autoplay controls playsinline></{tag}>'


def label_config(recipe: Recipe, *, expert: bool = False, guarded: bool = True) -> str:
    """The form's XML. It shows a task's `player`, `text`, `roman` and `note`."""
    root = Element("View", className="toxcurate-form")
    SubElement(root, "Style").text = _STYLE
    item, questions = (SubElement(root, "View", className="toxcurate-column") for _ in range(2))
    if shows_clip(recipe):
        SubElement(item, "HyperText", name=SUBJECT, value="$player", inline="true")
    if "text" in recipe.modalities:
        _add_text(item, "_text" if shows_clip(recipe) else SUBJECT, "$text", "toxcurate-text")
        _add_text(item, "_roman", "$roman", "toxcurate-aside")
    # An annotator's only note is the notice of doubt. An expert's holds votes, which belong by the questions.
    if takes_corrections(recipe) and not expert:
        _add_text(item, "_note", "$note", "toxcurate-notice")
    else:
        _add_text(questions, "_note", "$note", "toxcurate-note")
    if takes_corrections(recipe):
        _add_box(item, TRANSCRIPT, "Correct the transcript, if it is wrong", value="$text")
    _add_questions(questions, recipe)
    if expert:
        _add_box(questions, RATIONALE, "Rationale: why is this the answer?")
    keys = " · ".join(f"{key}: {action}" for key, action in _commands(recipe, expert, guarded).items())
    SubElement(questions, "Header", value=keys, size="5", style=_SMALL_PRINT)
    return tostring(root, encoding="unicode")


def instructions(recipe: Recipe) -> str:
    """The content warning and the guidelines as HTML. HTML within the guidelines stays text."""
    from markdown_it import MarkdownIt

    guidelines = MarkdownIt("js-default").render(recipe.guidelines)
    warning = f"<p><strong>Content warning.</strong> {html.escape(recipe.content_warning)}</p>"
    return f"<h1>{html.escape(recipe.title or recipe.name)}</h1>{warning}{guidelines}"


def _add_questions(parent: Element, recipe: Recipe) -> None:
    asked = [task for task in recipe.tasks if task.asked]
    taken = {BAD_CLIP_HOTKEY, *(entry.hotkey for task in asked for entry in task.classes)}
    taken.update(box.hotkey for box in recipe.features)
    free_keys = iter([*(key for key in _KEYS if key not in taken), *(f"shift+{key}" for key in _KEYS)])
    # On each Choices, not on a View around them: only then is a hidden answer dropped.
    unless_flagged = {"visibleWhen": "choice-unselected", "whenTagName": FLAG, "whenChoiceValue": BAD_CLIP}

    def add_choice(choices: Element, name: str, title: str, hotkey: str | None, hint: str = "") -> None:
        optional = {"hotkey": hotkey or next(free_keys, ""), "hint": hint}
        attributes = {attribute: value for attribute, value in optional.items() if value}
        SubElement(choices, "Choice", attributes, value=_literal(title), alias=name)

    for task in asked:
        SubElement(parent, "Header", value=_literal(task.question), size="5")
        choices = SubElement(
            parent, "Choices", unless_flagged, name=task.name, toName=SUBJECT, showInline="true"
        )
        choices.attrib.update(required="true", requiredMessage=f"Please answer: {task.question}")
        for entry in task.classes:
            add_choice(choices, entry.name, entry.title or entry.name, entry.hotkey, entry.description)
    several = {"toName": SUBJECT, "choice": "multiple", "showInline": "true"}
    if recipe.features:
        SubElement(parent, "Header", value="Tick all that apply", size="5")
        choices = SubElement(parent, "Choices", unless_flagged | several, name=FEATURES)
        for box in recipe.features:
            add_choice(choices, box.name, box.question, box.hotkey)
    SubElement(parent, "Header", value="Cannot be judged?", size="5")
    title = "Bad clip" if shows_clip(recipe) else "Unusable text"
    add_choice(SubElement(parent, "Choices", several, name=FLAG), BAD_CLIP, title, BAD_CLIP_HOTKEY)


def _commands(recipe: Recipe, expert: bool, guarded: bool) -> dict[str, str]:
    if not guarded:
        return {"Ctrl+Enter": "submit", "Ctrl+Space": "skip"}
    commands = {"Enter": "submit", "Ctrl+Space": "skip"}
    if shows_clip(recipe):
        commands["Space"] = "play or pause"
    if takes_corrections(recipe):
        commands["F2"] = "transcript"
    if expert:
        commands["F4"] = "rationale"
    return commands | {"← →": "earlier items", "?": "guidelines"}


def _add_text(parent: Element, name: str, value: str, css_class: str) -> None:
    SubElement(SubElement(parent, "View", className=css_class), "Text", name=name, value=value)


def _add_box(parent: Element, name: str, title: str, **attributes: str) -> None:
    parent = SubElement(parent, "View", className=f"toxcurate{name}")
    SubElement(parent, "Header", value=title, size="5")
    # What is in the box is submitted with the form, so its own Add button would only confuse.
    attributes |= {"rows": "2", "editable": "true", "maxSubmissions": "1", "showSubmitButton": "false"}
    SubElement(parent, "TextArea", attributes, name=name, toName=SUBJECT)


def _literal(text: str) -> str:
    """Label Studio reads $word as a field of the task, and has no escape: invisible joiners break it up."""
    return text.replace("$", "\N{WORD JOINER}$\N{WORD JOINER}")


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
