"""A ready-made Hugging Face text classifier, such as unitary/toxic-bert, with its own head."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from toxcurate.devices import explaining_lack_of_memory, find_device, in_batches
from toxcurate.errors import CurateError
from toxcurate.extras import require_train
from toxcurate.progress import track

_MOST_TOKENS = 512
_TEXTS_PER_BATCH = 16


class PretrainedClassifier:
    """`name` is on the Hub, or a folder. PyTorch is imported only when one is made.

    With `multi_label`, each of the `labels` holds or not by itself. Otherwise exactly one holds.
    """

    @explaining_lack_of_memory("Loading the classifier")
    def __init__(self, name: str) -> None:
        require_train(f"The classifier {name}")
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from toxcurate.text.hub import pretrained

        model, report = pretrained(
            AutoModelForSequenceClassification, name, dtype=torch.float32, output_loading_info=True
        )
        config = model.config
        # transformers fills a missing head with noise, whose answers would pass for the model's.
        if report["missing_keys"] or config.problem_type == "regression":
            raise CurateError(
                f"{name} has no trained head that classifies. Name a text-classification model, or train "
                f"one from it with `curate train mbert --set encoder={name}`."
            )
        self.name = name
        self.labels = tuple(str(config.id2label[number]) for number in range(config.num_labels))
        self.multi_label = config.problem_type == "multi_label_classification" or config.num_labels == 1
        find_device().announce(f"Running {name}")
        self._model = model.eval().to(find_device().kind)
        self._tokenizer = pretrained(AutoTokenizer, name)
        # RoBERTa keeps two of its positions for padding.
        positions = getattr(config, "max_position_embeddings", _MOST_TOKENS + 2) - 2
        self._most_tokens = min(_MOST_TOKENS, positions, self._tokenizer.model_max_length)

    @explaining_lack_of_memory("Classifying")
    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row a text and a column a label. A long text is judged by its start."""
        places = {text: place for place, text in enumerate(sorted(dict.fromkeys(texts), key=len))}
        can_pad = None not in (self._tokenizer.pad_token_id, self._model.config.pad_token_id)
        parts = [np.zeros((0, len(self.labels)))]
        with track(f"Classifying with {self.name}", len(places)) as advance:
            for batch, probs in in_batches(self._classify, list(places), _TEXTS_PER_BATCH if can_pad else 1):
                parts.append(probs)
                advance(len(batch))
        return np.concatenate(parts)[[places[text] for text in texts]]

    def _classify(self, texts: Sequence[str]) -> NDArray[np.float64]:
        import torch

        batch = self._tokenizer(
            # A tokenizer that adds no marks of its own gives nothing for an empty text.
            [text or " " for text in texts],
            padding=len(texts) > 1,
            truncation=True,
            max_length=self._most_tokens,
            return_tensors="pt",
        )
        with torch.inference_mode():
            logits = self._model(**batch.to(self._model.device)).logits.cpu().double()
        return np.asarray(logits.sigmoid() if self.multi_label else logits.softmax(-1))

    def probability_of_any(self, probs: NDArray[np.float64], labels: Sequence[str]) -> NDArray[np.float64]:
        """`probs` are `predict_proba`'s rows. Of labels that can hold together, the likeliest counts."""
        chosen = probs[:, [self.labels.index(label) for label in labels]]
        return np.asarray(chosen.max(axis=1, initial=0) if self.multi_label else chosen.sum(axis=1))
