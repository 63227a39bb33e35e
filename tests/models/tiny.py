"""Small synthetic datasets and tiny random encoders."""

import random

import pandas as pd

from tests.command import run_curate
from toxcurate.models.data import Data
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import load_recipe

FILLER = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("la", "mi", "ro")]
CUES = {
    "non-toxic": ["lovely", "thanks", "kindly"],
    "toxic": ["idiot", "rubbish", "moron"],
}


def text_data(rows=240, seed=0, cues=CUES, recipe="detoxy"):
    """Each text is filler around one word that gives its class away. A third is held out."""
    recipe, draw = load_recipe(recipe), random.Random(seed)
    records = []
    for number in range(rows):
        label = list(cues)[number % len(cues)]
        words = [*draw.choices(FILLER, k=draw.randint(4, 9)), draw.choice(cues[label])]
        draw.shuffle(words)
        split = "train" if number < rows * 2 // 3 else "validation" if number < rows * 5 // 6 else "test"
        records.append(
            {"id": f"row{number}", "split": split, "source": f"video{number // 4}", "text": " ".join(words)}
            | {recipe.task_names[0]: label}
        )
    return Data(pd.DataFrame(records), recipe)


def levels_data(rows=360):
    """As in OLID, `target` applies only to offensive rows. Some rows lack a label, and none has a `mood`."""
    recipe = Recipe.model_validate(
        {
            "name": "levels",
            "title": "Levels",
            "guidelines": "Is it offensive, and to whom?",
            "unit": "comment",
            "modalities": ["text"],
            "tasks": [
                {"name": "offensive", "question": "?", "classes": ["no", "yes"]},
                {"name": "target", "question": "?", "classes": ["person", "group"]}
                | {"only_if": {"offensive": "yes"}},
                {"name": "mood", "question": "?", "classes": ["calm", "angry"]},
            ],
        }
    )
    frame = text_data(rows, cues={"": ["lovely"], "toxic": ["idiot"], "non-toxic": ["rubbish"]}).rows
    frame["target"] = frame.pop("toxicity").map({"toxic": "person", "non-toxic": "group"})
    frame["offensive"] = frame["target"].notna().map({True: "yes", False: "no"}).mask(frame.index % 5 == 0)
    return Data(frame.assign(mood=None), recipe)


def export_texts(folder):
    """Exports synthetic comments of two classes to `folder/dataset`."""
    cues = {"positive": ["chennagide"], "negative": ["kettadagide"]}
    for split, rows in text_data(120, cues=cues, recipe="dravidian-sentiment").rows.groupby("split"):
        table = rows[["text"]].assign(category=rows["sentiment"])
        table.to_csv(folder / f"{split}.tsv", sep="\t", index=False)
    run_curate("init", folder / "work", "--recipe", "dravidian-sentiment")
    run_curate("-w", folder / "work", "import", "dravidian-sentiment", *folder.glob("*.tsv"))
    run_curate("-w", folder / "work", "export", folder / "dataset", "--keep-splits")


def make_text_encoder(folder, words=()):
    """Saves a one-layer random BERT whose tokenizer knows the words of `text_data`, and `words`."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    known = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *FILLER,
        *CUES["toxic"],
        *CUES["non-toxic"],
        *words,
    ]
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys(known))}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(
        vocab_size=len(vocabulary), max_position_embeddings=64, initializer_range=0.1, **shape
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)
