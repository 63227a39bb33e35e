"""Pretrained text, audio and video encoders, as the multimodal models use them."""
