"""Random checkpoints of the papers' architectures, in their real transformers classes: tiny or full size."""

import string
from pathlib import Path

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.models.tiny import CUES, FILLER

TEXT = ("hing-roberta", "hing-gpt", "hing-mbert", "indic-bert")
AUDIO = ("whisper", "mms", "clap")
VIDEO = ("videomae", "timesformer", "dinov2")
CLIPS = ("clip-b16", "clip-b32")

_TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
# At the usual 0.02, a layer this narrow passes on next to nothing.
_LIVELY = _TINY | {"initializer_range": 0.1}
_TINY_TEXT = _LIVELY | {"vocab_size": 256, "max_position_embeddings": 66}
_TINY_PICTURE = _LIVELY | {"image_size": 32, "patch_size": 16}


def _whisper(width, layers, heads, positions):
    sizes = {"d_model": width, "encoder_ffn_dim": 4 * width, "max_source_positions": positions}
    # The decoder is never used, so it stays small.
    marks = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0)
    decoder = {"decoder_layers": 1, "decoder_attention_heads": heads, "decoder_ffn_dim": 8, "vocab_size": 8}
    decoder |= marks | {"begin_suppress_tokens": None}
    return sizes | decoder | {"encoder_layers": layers, "encoder_attention_heads": heads}


# Layer drop is off, so that every layer gets a gradient.
_MMS = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True, "layerdrop": 0.0}
_TINY_CLAP = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4}
_CLIP_MARKS = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
_TINY_CLIP = {"text_config": _TINY | _CLIP_MARKS | {"vocab_size": 256}, "projection_dim": 32}

# By name: the class that the published checkpoint was saved from, its tiny shape, and its real one.
SHAPES = {
    "hing-roberta": (
        "XLMRobertaForMaskedLM",
        _TINY_TEXT,
        {"vocab_size": 250_002, "max_position_embeddings": 514, "type_vocab_size": 1},
    ),
    "hing-gpt": ("GPT2LMHeadModel", _TINY_TEXT, {"vocab_size": 30_522, "bos_token_id": 1, "eos_token_id": 2}),
    "hing-mbert": ("BertForMaskedLM", _TINY_TEXT, {"vocab_size": 119_547}),
    "indic-bert": (
        "AlbertModel",
        _TINY_TEXT | {"embedding_size": 16},
        {"vocab_size": 200_000, "hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072},
    ),
    "whisper": ("WhisperModel", _whisper(32, 1, 2, 50) | {"init_std": 0.1}, _whisper(768, 12, 12, 1500)),
    "mms": (
        "Wav2Vec2ForPreTraining",
        _MMS | _LIVELY | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 16},
        _MMS
        | {
            "hidden_size": 1024,
            "num_hidden_layers": 24,
            "num_attention_heads": 16,
            "intermediate_size": 4096,
        },
    ),
    "clap": (
        "ClapModel",
        {"text_config": _TINY_TEXT, "audio_config": _TINY_CLAP | {"num_attention_heads": [1] * 4}},
        {"text_config": _TINY_TEXT},
    ),
    "videomae": ("VideoMAEModel", _TINY_PICTURE | {"use_mean_pooling": False}, {"use_mean_pooling": False}),
    "timesformer": ("TimesformerForVideoClassification", _TINY_PICTURE, {}),
    "dinov2": (
        "Dinov2Model",
        _TINY_PICTURE,
        {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518, "patch_size": 14},
    ),
    "resnet": ("ResNetModel", {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}, {}),
    "wavlm": ("WavLMModel", _LIVELY | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 16}, {}),
    "clip-b16": (
        "CLIPModel",
        _TINY_CLIP | {"vision_config": _TINY | {"image_size": 32, "patch_size": 16}},
        {"text_config": _CLIP_MARKS, "vision_config": {"patch_size": 16}},
    ),
    "clip-b32": (
        "CLIPModel",
        _TINY_CLIP | {"vision_config": _TINY | {"image_size": 32, "patch_size": 32}},
        {"text_config": _CLIP_MARKS},
    ),
}


def save_checkpoint(name, folder, real=False, seed=0):
    kind, tiny_shape, real_shape = SHAPES[name]
    model_class, folder = getattr(hf, kind), str(Path(folder))
    torch.manual_seed(seed)
    model_class(model_class.config_class(**(real_shape if real else tiny_shape))).save_pretrained(folder)
    for preprocessor in _preprocessors(name, real):
        preprocessor.save_pretrained(folder)
    return folder


def _preprocessors(name, real):
    side = 224 if real else 32
    square = {"size": {"shortest_edge": side}, "crop_size": {"height": side, "width": side}}
    if name in TEXT:
        return [_word_tokenizer(has_marks=name != "hing-gpt")]
    if name in CLIPS:
        letters = [c + end for c in string.ascii_lowercase + "-,:012" for end in ("", "</w>")]
        vocabulary = {t: n for n, t in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
        return [hf.CLIPTokenizer(vocab=vocabulary, merges=[]), hf.CLIPImageProcessorPil(**square)]
    if name in ("videomae", "timesformer"):
        return [hf.VideoMAEImageProcessorPil(**square)]
    if name in ("dinov2", "resnet"):
        return [hf.BitImageProcessorPil(**square)]
    if name == "whisper":
        return [hf.WhisperFeatureExtractor(chunk_length=30 if real else 1)]
    if name == "clap":
        return [hf.ClapFeatureExtractor(truncation="rand_trunc", max_length_s=10 if real else 1)]
    return [hf.Wav2Vec2FeatureExtractor()]


def _word_tokenizer(has_marks):
    """Without marks it is like HingGPT's, which names no special token."""
    words = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *FILLER, *CUES["toxic"], *CUES["non-toxic"], "pagal"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    if not has_marks:
        return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    marks = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **marks)
