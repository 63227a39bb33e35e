"""Writes a Hugging Face Whisper checkpoint as openai-whisper reads it, so that all have the same weights.

Arguments: MODEL OUT
"""

import sys

import torch
from transformers import WhisperModel

RENAMED = {
    ".layers.": ".blocks.",
    ".embed_positions.weight": ".positional_embedding",
    ".embed_tokens.": ".token_embedding.",
    "encoder.layer_norm.": "encoder.ln_post.",
    "decoder.layer_norm.": "decoder.ln.",
    ".self_attn_layer_norm.": ".attn_ln.",
    ".encoder_attn_layer_norm.": ".cross_attn_ln.",
    ".final_layer_norm.": ".mlp_ln.",
    ".self_attn.": ".attn.",
    ".encoder_attn.": ".cross_attn.",
    ".q_proj.": ".query.",
    ".k_proj.": ".key.",
    ".v_proj.": ".value.",
    ".out_proj.": ".out.",
    ".fc1.": ".mlp.0.",
    ".fc2.": ".mlp.2.",
}


def renamed(name):
    for theirs, ours in RENAMED.items():
        name = name.replace(theirs, ours)
    return name


model = WhisperModel.from_pretrained(sys.argv[1], dtype=torch.float16)
config = model.config
sizes = {
    "n_mels": config.num_mel_bins,
    "n_vocab": config.vocab_size,
    "n_audio_ctx": config.max_source_positions,
    "n_audio_state": config.d_model,
    "n_audio_head": config.encoder_attention_heads,
    "n_audio_layer": config.encoder_layers,
    "n_text_ctx": config.max_target_positions,
    "n_text_state": config.d_model,
    "n_text_head": config.decoder_attention_heads,
    "n_text_layer": config.decoder_layers,
}
weights = {renamed(name): tensor for name, tensor in model.state_dict().items()}
torch.save({"dims": sizes, "model_state_dict": weights}, sys.argv[2])
