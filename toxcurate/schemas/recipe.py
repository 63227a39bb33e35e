"""A recipe: everything that tells one style of dataset from another."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import product
from math import prod
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from toxcurate.errors import CurateError
from toxcurate.schemas.annotation_settings import AnnotationSettings
from toxcurate.schemas.dataset_settings import ExportSettings, SplitSettings
from toxcurate.schemas.layout_settings import LayoutSettings
from toxcurate.schemas.renaming import Renaming, present_names
from toxcurate.schemas.section import Section
from toxcurate.schemas.tasks import BAD_CLIP_HOTKEY, FEATURE_VALUES, Constraint, Feature, Task

# Tasks and features share rows with these columns in listings, forms and exports.
RESERVED_NAMES = frozenset(
    {"annotator", "audio", "channel", "corpus", "end", "file_name", "flags", "group", "id", "item", "method"}
    | {"roman", "source", "speaker", "split", "start", "text", "url", "video", "votes"}
    | {"language", "licence", "name", "published_split", "recording", "video_id"}
    | {"current", "error", "fingerprint", "input", "line", "outcome", "problem", "rationale", "reason"}
    | {"round", "scores", "seconds"}
)
MAX_TASKS = 20
MAX_CONSTRAINED_COMBINATIONS = 10_000


class InvalidAnswers(CurateError):
    """Answers that are incomplete, name an unknown class, or break a constraint."""


def language_code(language: str) -> str:
    """Whisper knows languages without their region: hi-IN is hi."""
    code = language.strip().lower().replace("_", "-").partition("-")[0]
    if not (code.isascii() and code.isalpha() and len(code) in (2, 3)):
        raise ValueError(f"{language!r} is not a language code; use one such as hi, en, ta, ml or kn")
    return code


class TranscriptionSettings(Section):
    model: str = "openai/whisper-large-v3-turbo"  # a Hugging Face name or a folder
    subtitles: bool = False  # take the words from a source's SRT or VTT file, where it has one
    prompt: str = ""  # special tokens for a fine-tuned checkpoint that expects its own
    runtime: Literal["auto", "openvino", "torch"] = "auto"  # auto: PyTorch where there is a GPU


class LexiconSettings(Section):
    built_in: tuple[Literal["hi", "en"], ...] = ("hi", "en")
    file: str | None = None  # in the workspace: a word a line, its spellings parted by commas


class CutSettings(Section):
    min_seconds: float = Field(default=0.5, gt=0)
    max_seconds: float = Field(default=20, gt=0, le=600)
    pause_seconds: float = Field(default=0.7, gt=0)  # a silence this long ends an utterance
    window_seconds: float = Field(default=10, ge=0.5, le=600)
    # With the language set to Hindi, a video with a smaller share of Hindi words is flagged.
    min_hindi_share: float = Field(default=0, ge=0, le=1)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min_seconds >= self.max_seconds:
            raise ValueError("min_seconds must be less than max_seconds")
        return self


def _renaming(info: ValidationInfo) -> Renaming:
    """A field that is itself invalid is missing from `info`."""
    return Renaming(info.data.get("tasks", ()), info.data.get("features", ()))


class Recipe(Section):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")]
    title: str = ""
    citation: str = ""  # the paper whose style the recipe follows
    unit: Literal["utterance", "window", "comment"]
    modalities: tuple[Literal["video", "audio", "text"], ...] = Field(min_length=1)
    language: str | None = None  # None: detected per video
    content_warning: str = "This material may be abusive or distressing. Take breaks, and stop at any time."
    guidelines: str  # Markdown
    tasks: tuple[Task, ...] = Field(min_length=1, max_length=MAX_TASKS)
    features: tuple[Feature, ...] = Field(default=(), max_length=30)
    constraints: tuple[Constraint, ...] = Field(default=(), max_length=1000)
    transcription: TranscriptionSettings = TranscriptionSettings()
    lexicon: LexiconSettings = LexiconSettings()
    cut: CutSettings = CutSettings()
    annotation: AnnotationSettings = AnnotationSettings()
    split: SplitSettings = SplitSettings()
    export: ExportSettings = ExportSettings()
    layout: LayoutSettings = LayoutSettings()

    @property
    def task_names(self) -> tuple[str, ...]:
        return tuple(task.name for task in self.tasks)

    @property
    def allowed_answers(self) -> dict[str, tuple[str, ...]]:
        """Each task's class names, then each feature's values."""
        classes = {task.name: task.class_names for task in self.tasks}
        return classes | {feature.name: FEATURE_VALUES for feature in self.features}

    @property
    def questions(self) -> list[str]:
        """The tasks and features on the form."""
        return [*(task.name for task in self.tasks if task.asked), *(box.name for box in self.features)]

    @property
    def present_names(self) -> dict[str, str]:
        """Each task's and feature's name, by that name and by its former ones."""
        return present_names([*self.tasks, *self.features])

    def task(self, name: str) -> Task:
        return self.tasks[self.task_names.index(name)]

    def is_of_interest(self, answers: Mapping[str, str]) -> bool | None:
        """Whether any answer is a class of interest. None where a partial label does not tell."""
        tasks = [task for task in self.tasks if task.of_interest]
        if not any(name in answers for task in tasks for name in (task.name, *task.only_if)):
            return None
        return any(answers.get(task.name) in task.of_interest for task in tasks)

    def broken_constraint(self, answers: Mapping[str, str]) -> Constraint | None:
        return next((rule for rule in self.constraints if rule.is_broken_by(dict(answers))), None)

    def ruled_out(self, answers: Mapping[str, str | None]) -> set[str]:
        """The tasks that cannot apply after these answers. An unanswered condition rules out nothing."""
        tasks: set[str] = set()
        for task in self.tasks:
            for name, classes in task.only_if.items():
                if name in tasks or answers.get(name) not in (None, *classes):
                    tasks.add(task.name)
        return tasks

    def with_derived(self, answers: Mapping[str, str]) -> dict[str, str]:
        """These answers with the unasked tasks that follow from them, and without those they rule out."""
        unasked = {task.name for task in self.tasks if not task.asked}
        filled = self.derive(answers) if unasked else answers
        known = {name: filled[name] for name in unasked & filled.keys()} | dict(answers)
        dropped = self.ruled_out(known)
        return {name: known[name] for name in self.allowed_answers if name in known and name not in dropped}

    def to_ask(self, names: Collection[str]) -> list[str]:
        """These, in the form's order. A task with `asked = false` and those that decide it go together."""
        wanted, unasked = set(names), {task.name for task in self.tasks if not task.asked}
        for rule in self.constraints:
            if rule.tasks & unasked.intersection(names):
                wanted |= rule.tasks
        for rule in self.constraints:
            if rule.tasks - unasked <= wanted and rule.tasks & wanted:
                wanted |= rule.tasks
        return [name for name in self.allowed_answers if name in wanted]

    def complete(self, answers: Mapping[str, str], asked: Collection[str] | None = None) -> dict[str, str]:
        """A value for each task and feature that was `asked` (default: all) and applies, or `InvalidAnswers`.

        A task left out is filled in when the constraints allow it one class. A feature left out is "no".
        A condition on a task that was not asked counts as met: the item's label decided it.
        """
        allowed = self.allowed_answers
        for name, value in answers.items():
            if name not in allowed:
                raise InvalidAnswers(f"{name!r} is not a task of this recipe")
            if value not in allowed[name]:
                raise InvalidAnswers(f"{name} is {value!r}, not one of {', '.join(allowed[name])}")
        asked = allowed if asked is None else asked
        filled = self.derive(answers)
        kept: dict[str, str] = {}
        for task in self.tasks:
            if task.name in asked and task.applies(kept, undecided=task.only_if.keys() - asked):
                if task.name in filled:
                    kept[task.name] = filled[task.name]
                elif task.asked and not self.broken_constraint(filled):
                    raise InvalidAnswers(f"no answer for {task.name}")
        if rule := self.broken_constraint(filled):
            raise InvalidAnswers(f"the answers break the rule that {rule}")
        return kept | {box.name: filled.get(box.name, "no") for box in self.features if box.name in asked}

    def derive(self, answers: Mapping[str, str]) -> dict[str, str]:
        """These answers, with each further task that the constraints leave one class."""
        filled = dict(answers)
        for task in self.tasks:
            if task.name not in filled:
                fits = [
                    name
                    for name in task.class_names
                    if not self.broken_constraint(filled | {task.name: name})
                ]
                if len(fits) == 1:
                    return self.derive(filled | {task.name: fits[0]})
        return filled

    @field_validator("language")
    @classmethod
    def _check_language(cls, language: str | None) -> str | None:
        return None if language is None else language_code(language)

    @field_validator("tasks")
    @classmethod
    def _rename_in_tasks(cls, tasks: tuple[Task, ...]) -> tuple[Task, ...]:
        return tuple(map(Renaming(tasks).of_task, tasks))

    @field_validator("constraints")
    @classmethod
    def _rename_in_rules(cls, rules: tuple[Constraint, ...], info: ValidationInfo) -> tuple[Constraint, ...]:
        return tuple(map(_renaming(info).of_constraint, rules))

    @field_validator("export")
    @classmethod
    def _rename_in_export(cls, export: ExportSettings, info: ValidationInfo) -> ExportSettings:
        return _renaming(info).of_export(export)

    @field_validator("layout")
    @classmethod
    def _rename_in_layout(cls, layout: LayoutSettings, info: ValidationInfo) -> LayoutSettings:
        return _renaming(info).of_layout(layout, info.data.get("export", ExportSettings()).agreeing_tasks)

    @model_validator(mode="after")
    def _check_unit(self) -> Self:
        if self.unit == "comment" and self.modalities != ("text",):
            raise ValueError('comments have no media: set modalities = ["text"]')
        if self.unit == "window" and self.modalities == ("text",):
            raise ValueError('windows need "video" or "audio" among the modalities')
        return self

    @model_validator(mode="after")
    def _check_names_and_keys(self) -> Self:
        parts: list[Task | Feature] = [*self.tasks, *self.features]
        for name, uses in Counter(name for part in parts for name in (part.name, *part.aliases)).items():
            if uses > 1 or name in RESERVED_NAMES:
                raise ValueError(f"the name {name!r} is taken: rename that task or feature")
        keys = [entry.hotkey for task in self.tasks if task.asked for entry in task.classes]
        for key, uses in Counter([*keys, *(box.hotkey for box in self.features), BAD_CLIP_HOTKEY]).items():
            if key and uses > 1:
                raise ValueError(f"hotkey {key!r} is used twice ({BAD_CLIP_HOTKEY!r} flags a bad clip)")
        return self

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        for position, task in enumerate(self.tasks):
            for name, classes in task.only_if.items():
                if name not in self.task_names[:position]:
                    raise ValueError(f"only_if of {task.name} names {name!r}, which is not an earlier task")
                known = self.task(name).class_names
                if not classes or set(classes) - set(known):
                    raise ValueError(f"only_if of {task.name} needs classes of {name}: {', '.join(known)}")
        return self

    @model_validator(mode="after")
    def _check_constraints(self) -> Self:
        named = [pair for rule in self.constraints for pair in (*rule.when.items(), *rule.then.items())]
        for name, classes in [*named, *((name, ()) for name in self.export.agreeing_tasks)]:
            if name not in self.task_names:
                raise ValueError(f"{name!r} is not a task; the tasks are {', '.join(self.task_names)}")
            if unknown := set(classes) - set(self.task(name).class_names):
                raise ValueError(f"a constraint names {min(unknown)!r}, which is not a class of {name}")
        deciding = [task for task in self.tasks if task.asked and task.name in dict(named)]
        if prod(len(task.classes) for task in deciding) > MAX_CONSTRAINED_COMBINATIONS:
            raise ValueError(f"the constraints link over {MAX_CONSTRAINED_COMBINATIONS} class combinations")
        if all(task.asked for task in self.tasks):
            return self
        for choice in product(*(task.class_names for task in deciding)):
            filled = self.derive({task.name: name for task, name in zip(deciding, choice, strict=True)})
            for task in self.tasks:
                if not task.asked and task.name not in filled and not self.broken_constraint(filled):
                    raise ValueError(f"{task.name} has asked = false, but the constraints do not decide it")
        return self

    @model_validator(mode="after")
    def _check_dataset_settings(self) -> Self:
        self.export.check({task.name: task.class_names for task in self.tasks})
        self.layout.check(self.allowed_answers, self.export.agreeing_tasks)
        return self
