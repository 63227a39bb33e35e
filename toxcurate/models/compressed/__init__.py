"""A speech model as one small ONNX file: writing it, and running it without PyTorch."""
