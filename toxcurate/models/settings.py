"""The settings that models share. A model's own subclass gives its paper's values as defaults."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe_files import parse_toml
from toxcurate.schemas.section import Section

Metric = Literal["mean_f1", "macro_f1", "weighted_f1", "accuracy"]  # mean_f1: of macro and weighted


def _anchor(name: str) -> str:
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


# A Hugging Face name or a folder. A folder is stored in full, so that the run works from anywhere.
Pretrained = Annotated[str, Field(min_length=1), AfterValidator(_anchor)]
# Annotate a tuple with this, and `--set key=a,b` fills it.
CommaSeparated = BeforeValidator(_split_commas)


class Settings(Section):
    seed: int = Field(default=0, ge=0, lt=2**31)
    tasks: Annotated[tuple[str, ...], CommaSeparated] = ()  # empty: all of the recipe's
    shots: int | None = Field(default=None, ge=1)  # train on this many rows a class of the first task
    metric: Metric = "mean_f1"  # what every choice made on the validation split maximises
    tune: bool = True  # shift the class boundaries, where validation shows that it helps
    language_rule: Literal["auto", "on", "off"] = "off"  # auto: where it helps on validation
    foreign_class: str = "not-language"  # the class that the language rule answers


class TrainingSettings(Settings):
    """The settings of models that are trained by gradient descent."""

    epochs: int = Field(default=3, ge=0, le=10_000)  # 0: use the model as it is built
    patience: int | None = Field(default=None, ge=1)  # stop after this many epochs without a gain
    batch_size: int = Field(default=32, ge=1)  # per device
    accumulate: int = Field(default=1, ge=1)  # batches a step
    learning_rate: float = Field(default=2e-5, gt=0)
    weight_decay: float = Field(default=0, ge=0)  # decoupled, as in AdamW; 0 is plain Adam
    schedule: Literal["constant", "linear", "cosine"] = "linear"
    warmup: float = Field(default=0, ge=0, lt=1)  # share of all steps
    clip_norm: float = Field(default=1, ge=0)  # 0: no clipping
    class_weights: float = Field(default=0.5, ge=0, le=1)  # power of the inverse class frequency
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    teacher: Pretrained | None = None  # a run to distil
    alpha: float = Field(default=0.5, ge=0, le=1)  # the teacher's share of the loss
    temperature: float = Field(default=4, gt=0)
    workers: int = Field(default=0, ge=0, le=64)  # processes that collate batches, on Linux
    checkpoint_seconds: float = Field(default=300, ge=0)


# These do not say which model is trained, so a run resumes across a change to them.
OPERATIONAL = frozenset({"workers", "checkpoint_seconds", "cache_gigabytes"})

AnySettings = TypeVar("AnySettings", bound=Settings)


def make_settings(kind: type[AnySettings], values: Mapping[str, Any], model: str) -> AnySettings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            known = ", ".join(sorted(kind.model_fields))
            raise CurateError(f"{model} has no setting {key!r}. Its settings are: {known}.") from error
        message = problem["msg"].removeprefix("Value error, ")
        raise CurateError(f"Cannot use {key or 'these settings'} for {model}: {message}.") from error


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Reads `key=value` and `table.key=value`. A value is TOML, `none`, or else plain text."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise CurateError(f"Cannot read the setting {assignment!r}. Write it as key=value.")
        *tables, name = key.split(".")
        table = values
        for part in tables:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise CurateError(f"Cannot set {key}: {part} already has a value. Give one or the other.")
        try:
            value = parse_toml(f"value = {text}", key)["value"]
            value = text if value == {} else value  # a template's placeholder, not an empty table
        except CurateError:
            value = None if text.lower() == "none" else text
        table[name.replace("-", "_")] = value
    return values
