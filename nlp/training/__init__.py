"""Trains the text models and exports them to ONNX. Most of it needs the `train` extra."""
