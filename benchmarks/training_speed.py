"""Training `mbert` against transformers' Trainer, both at the paper's settings, on Kannada comments.

python benchmarks/training_speed.py [--data DIR] [--rows N]

Each trains multilingual BERT for one epoch of the same rows: batches of 32, AdamW at 2e-5, at most 128
tokens. The Trainer pads each batch only to its own longest text. "Tuned" also turns on the Trainer's bf16
and its grouping by length. Times are of training alone, without loading or saving the model.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import torch
import transformers
from harness import new_parser

from toxcurate.datasets.layouts.tables import read_layout
from toxcurate.models.base import class_numbers, texts_of
from toxcurate.models.text.mbert import Mbert, MbertSettings, preprocess
from toxcurate.models.trainer.loop import compute_type
from toxcurate.schemas.recipe_files import load_recipe

RECIPE = load_recipe("dravidian-sentiment")
PRESETS = MbertSettings(epochs=1)


def ours(rows: pd.DataFrame, folder: str, **settings: object) -> Callable[[], object]:
    model = Mbert(PRESETS.model_copy(update=settings), RECIPE)
    return partial(model.fit, rows, rows[:0], Path(folder))


def trainer(rows: pd.DataFrame, folder: str, **arguments: object) -> Callable[[], object]:
    task = RECIPE.tasks[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(PRESETS.encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        PRESETS.encoder, num_labels=len(task.classes)
    )
    examples = [
        {**tokenizer(preprocess(text), truncation=True, max_length=PRESETS.max_tokens), "label": label}
        for text, label in zip(texts_of(rows), class_numbers(rows, task).tolist(), strict=True)
    ]
    settings = transformers.TrainingArguments(
        folder,
        per_device_train_batch_size=PRESETS.batch_size,
        learning_rate=PRESETS.learning_rate,
        num_train_epochs=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=not torch.accelerator.is_available(),
        **arguments,
    )
    peer = transformers.Trainer(model, settings, train_dataset=examples, processing_class=tokenizer)
    peer.remove_callback(transformers.PrinterCallback)
    return peer.train


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rows", type=int, default=320)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    rows = read_layout(options.data / "dravidian_sentiment" / "kannada_sentiment_train.tsv", RECIPE).frame
    rows = rows.sample(options.rows, random_state=0).reset_index(drop=True)
    bf16 = (
        compute_type("auto", torch.accelerator.current_accelerator() or torch.device("cpu")) == torch.bfloat16
    )
    entrants = {
        "curate train mbert": ours,
        "The same in fp32, embeddings trained": partial(ours, precision="fp32", freeze_embeddings=False),
        "Trainer, plain": trainer,
        "Trainer, tuned": partial(trainer, bf16=bf16, train_sampling_strategy="group_by_length"),
    }
    print(f"{len(rows)} rows, {torch.get_num_threads()} threads, native bf16: {bf16}\n")
    print("| Training | Seconds | CPU seconds | Rows a second | Time against ours |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        ours(rows[:8], folder)()  # untimed, or the first entrant would pay for starting the libraries
    first = None
    for name, build in entrants.items():
        with tempfile.TemporaryDirectory() as folder:
            train = build(rows, folder)
            started, started_cpu = time.perf_counter(), time.process_time()
            train()
            seconds, cpu = time.perf_counter() - started, time.process_time() - started_cpu
        first = first or seconds
        print(
            f"| {name} | {seconds:.1f} | {cpu:.1f} | {len(rows) / seconds:.1f} | {seconds / first:.1f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
