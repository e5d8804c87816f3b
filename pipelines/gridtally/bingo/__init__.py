"""The bingo pipeline's readers and stages: frames in, frames out. config/bingo.yaml wires them together."""
