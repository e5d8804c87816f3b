"""The surface pipeline's readers and stages: frames in, frames out. config/surface.yaml wires them together."""
