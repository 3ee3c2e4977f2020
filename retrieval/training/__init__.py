"""Trains RankNet with torch and exports it to ONNX. Needs the `train` extra."""
