"""`adapt`: choose the speech, score the model, train it, score it again, and judge."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from toxcurate.arguments import one_or_many
from toxcurate.curate.adaptation.examples import KnownUtterance, Targets, pack, total_seconds
from toxcurate.curate.adaptation.folder import ModelFolder
from toxcurate.curate.adaptation.holdout import LEAST_TO_LEARN, LEAST_TO_SCORE, Division, divide
from toxcurate.curate.adaptation.scoring import Hypotheses, Score, score, time_shift, transcribe_held_out
from toxcurate.curate.adaptation.truth import REASONS, true_utterances
from toxcurate.curate.speech.checkpoint import find_checkpoint, folder_stamp
from toxcurate.curate.speech.transcriber import Transcriber, settings_key
from toxcurate.curate.transcripts.stage import recipe_model
from toxcurate.display import Record
from toxcurate.errors import CurateError
from toxcurate.extras import require_train
from toxcurate.files import digest, remove, write_text
from toxcurate.progress import say
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.outputs import writing_output

_METHOD_VERSION = 1  # raise it when unfinished work can no longer be taken up
_MOST_SHIFT_SECONDS = 0.04  # two of the encoder's positions
_MOST_LOSS_IN_A_LANGUAGE = 0.01  # of CER


@dataclass(frozen=True)
class Adaptation(Record):
    """Error rates are shares, on the held-out speech."""

    model: str  # the folder
    base_model: str
    recommended: bool
    verdict: str
    cer_before: float
    cer_after: float
    wer_before: float
    wer_after: float
    word_shift: float | None  # the median, in seconds; None if the two transcripts share no word
    train_items: int
    train_seconds: float
    held_out_items: int
    held_out_seconds: float
    held_out_by: str  # recordings, speakers, spans or choice
    left_out: dict[str, int]  # true transcripts, by reason


def adapt(
    workspace: Workspace,
    out: str | Path,
    *,
    model: str | None = None,
    hold_out: Sequence[str] = (),
    epochs: int = 2,
    overwrite: bool = False,
) -> Adaptation:
    """Fine-tunes the recipe's model, or `model`, on the true transcripts, and saves it in the folder `out`.

    `hold_out` names the speakers or sources to score on. The same call again goes on from where it stopped,
    or returns the finished result. `overwrite` allows replacing a model that was adapted to something else.
    """
    require_train("Adapting the transcriber")
    if epochs < 1:
        raise CurateError(f"There must be at least 1 epoch, not {epochs}.")
    with workspace.exclusive("adapt"):
        folder = ModelFolder(Path(out).expanduser().resolve())
        checkpoint = find_checkpoint(model or recipe_model(workspace))
        if checkpoint.folder.resolve() == folder.path:
            raise CurateError(f"{folder.path} holds the model to start from. Name a new folder for --out.")
        targets = Targets(checkpoint, workspace.recipe.transcription.prompt)
        utterances, left_out = true_utterances(workspace, targets)
        division = divide(utterances, list(one_or_many(hold_out)))
        if division is None:
            raise CurateError(_too_little(utterances, left_out))
        left_out += Counter(same_text=len(utterances) - len(division.learn) - len(division.held_out))
        return _adapt(workspace, folder, targets, division, left_out, epochs, overwrite)


def _adapt(
    workspace: Workspace,
    folder: ModelFolder,
    targets: Targets,
    division: Division,
    left_out: Counter[str],
    epochs: int,
    overwrite: bool,
) -> Adaptation:
    settings, checkpoint = workspace.recipe.transcription, targets.checkpoint
    learn, held_out = division.learn, division.held_out
    base = digest(_METHOD_VERSION, folder_stamp(checkpoint.folder), settings.prompt)
    packed = pack(learn, targets.tokenize, targets.most_tokens)
    examples = {folder.work / f"example-{digest(base, example.key)}": example for example in packed}
    trained = digest([path.name for path in examples], epochs)
    scored = digest(base, [(u.item, u.text, u.language) for u in held_out])
    key = digest(trained, scored)
    if (finished := folder.finished) and finished["key"] == key:
        remove(folder.work)
        return Adaptation(**finished["result"], model=str(folder.path))
    if finished and not overwrite:
        raise CurateError(
            f"{folder.path} holds a model that was adapted with other transcripts or settings. Name a new "
            "folder, or replace it with --overwrite."
        )
    progress, model = folder.work / f"progress-{trained}", folder.work / f"model-{trained}"
    baseline = folder.work / f"before-{digest(scored, settings_key(checkpoint.name))}"
    with writing_output(workspace, "model", folder.work, (u.source for u in (*learn, *held_out))):
        folder.begin({path.name for path in (*examples, progress, model, baseline)})
    say(f"Learning from {_amount(learn)}, and scoring on {_amount(held_out)}.{_left_out(left_out)}")

    def transcribed_by(name: Path, activity: str) -> Hypotheses:
        transcriber = Transcriber(str(name), runtime=settings.runtime, prompt=settings.prompt)
        return transcribe_held_out(transcriber, held_out, folder.work / "held-out.wav", activity)

    if not baseline.exists():
        write_text(baseline, json.dumps(transcribed_by(checkpoint.folder, "Scoring the original")))
    if not model.exists():
        from toxcurate.curate.adaptation.training import train  # loads PyTorch

        train(targets, examples, settings.runtime, epochs, progress, model)
    old, new = json.loads(baseline.read_bytes()), transcribed_by(model, "Scoring the adapted model")
    before, after, shift = score(old, held_out), score(new, held_out), time_shift(old, new)
    objection = object_to(before, after, shift)
    result = Adaptation(
        model=str(folder.path),
        base_model=Path(checkpoint.name).name if Path(checkpoint.name).is_absolute() else checkpoint.name,
        recommended=not objection,
        verdict=objection or f"It makes {1 - after.cer / before.cer:.0%} fewer character errors.",
        cer_before=before.cer,
        cer_after=after.cer,
        wer_before=before.wer,
        wer_after=after.wer,
        word_shift=shift,
        train_items=len(learn),
        train_seconds=round(total_seconds(learn), 1),
        held_out_items=len(held_out),
        held_out_seconds=round(total_seconds(held_out), 1),
        held_out_by=division.by,
        left_out=dict(left_out),
    )
    # Without its own path, since the folder may be moved or shared.
    record = {name: value for name, value in asdict(result).items() if name != "model"}
    with writing_output(workspace, "model", folder.path, (u.source for u in learn)):
        folder.finish(model, key, record)
    return result


def object_to(before: Score, after: Score, shift: float | None) -> str | None:
    """Why the adapted model should not be used, if there is a reason."""
    if after.cer >= before.cer:
        return "It makes no fewer character errors than the original."
    for language, cer in after.cer_by_language.items():
        if cer > before.cer_by_language[language] + _MOST_LOSS_IN_A_LANGUAGE:
            return f"It makes more character errors than the original in the language {language}."
    if shift is not None and shift > _MOST_SHIFT_SECONDS:
        return f"Its word times lie {1000 * shift:.0f} ms from the original's."
    return None


def _too_little(utterances: Sequence[KnownUtterance], left_out: Counter[str]) -> str:
    return (
        f"There is too little to learn from: {_amount(utterances)} with a true transcript."
        f"{_left_out(left_out)} Adapting needs at least {LEAST_TO_LEARN} s to learn from and another "
        f"{LEAST_TO_SCORE} s to score on, and gains little from less than ten minutes. Have transcripts "
        "corrected, by annotators or with `curate edit`, or scrape a corpus's table that has a text column."
    )


def _amount(utterances: Sequence[KnownUtterance]) -> str:
    return f"{counted(len(utterances), 'item')} ({total_seconds(utterances):,.0f} s)"


def _left_out(counts: Counter[str]) -> str:
    reasons = ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in counts.items())
    return reasons and f" Left out: {reasons}."
