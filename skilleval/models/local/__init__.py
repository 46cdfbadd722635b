"""The embedded models: download, conversion to ONNX, and generation."""
