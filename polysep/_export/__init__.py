"""A fitted model as C source or as an ONNX graph."""
