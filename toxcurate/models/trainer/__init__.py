"""What every network shares: its base class, its loss, the training loop and pretrained weights."""
