"""Builds ONNX graphs from expressions."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

try:
    from onnx import TensorProto, helper, numpy_helper
except ModuleNotFoundError as error:
    raise ImportError('ONNX export needs the onnx package: pip install "polysep[onnx]"') from error

OPSET = 17
IR_VERSION = 8
DOUBLE, INT64 = TensorProto.DOUBLE, TensorProto.INT64
MAX_BYTES = 2_000_000_000  # a protocol buffer holds under 2 GiB


def _looks_neutral(operand: Any) -> bool:
    """onnxruntime drops arithmetic with a lone constant that is 0 or 1 once rounded to float32."""
    if isinstance(operand, Value) or np.size(operand) != 1:
        return False
    number = np.ravel(operand).item()
    return 0 < abs(number) < 1e-37 or 0 < abs(number - 1) < 1e-6


def _operator(kind: str, reflected: bool = False) -> Callable[[Value, Any], Value]:
    def apply(value: Value, other: Any) -> Value:
        if kind != "MatMul" and _looks_neutral(other):
            other = value.graph.op("Expand", other, value.op("Shape"))
        return value.graph.op(kind, *((other, value) if reflected else (value, other)))

    return apply


class Value:
    """A tensor in a graph. Arithmetic on it adds nodes."""

    __array_ufunc__ = None  # makes NumPy defer to the reflected operators
    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __matmul__ = _operator("MatMul")
    __gt__, __lt__, __ge__ = _operator("Greater"), _operator("Less"), _operator("GreaterOrEqual")

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        return self.graph.op(kind, self, *others, **attributes)

    def take(self, indices: Any, axis: int = 1) -> Value:
        return self.op("Gather", indices, axis=axis)

    def sum(self, axis: int, keep: bool = False) -> Value:
        return self.op("ReduceSum", [axis], keepdims=int(keep))

    def expand(self, axis: int) -> Value:
        return self.op("Unsqueeze", [axis])

    def as_double(self) -> Value:
        return self.op("Cast", to=DOUBLE)

    def rows(self) -> Value:
        return self.op("Shape", end=1)

    def filled(self, row: Any) -> Value:
        """``row``, once for each row of this tensor."""
        return self.graph.op("Expand", row, self.rows().op("Concat", np.shape(row), axis=0))


class Graph:
    """Nodes in the order they were added. Any input that is not a Value becomes a constant."""

    def __init__(self, parent: Graph | None = None) -> None:
        self.root: Graph = parent.root if parent else self
        self.numbers: Iterator[int] = parent.numbers if parent else itertools.count()
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.size = 0

    def fresh(self) -> Value:
        return Value(self, f"t{next(self.numbers)}")

    def adopt(self, value: Value) -> Value:
        """An outer graph's value, for use in this one."""
        return Value(self, value.name)

    def constant(self, values: Any) -> Value:
        array = np.asarray(values)
        self.root.size += array.nbytes
        if self.root.size > MAX_BYTES:
            raise ValueError("the model needs more than 2 GB, which an ONNX file cannot hold")
        value = self.fresh()
        array = array.astype(np.int64) if array.dtype.kind == "i" else array
        self.constants.append(numpy_helper.from_array(array, value.name))
        return value

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        names = [(item if isinstance(item, Value) else self.constant(item)).name for item in inputs]
        result = self.fresh()
        self.nodes.append(helper.make_node(kind, names, [result.name], **attributes))
        return result

    def scan(
        self, step: Callable[..., list[Value]], *sequences: Any, start: Value | None = None
    ) -> list[Value]:
        """Call ``step`` on the sequences' slices along their first axis, and stack its results.

        With ``start``, it takes its own last result first, and only the final one is returned.
        """
        inputs = sequences if start is None else (start, *sequences)
        body = Graph(self)
        arguments = [body.fresh() for _ in inputs]
        results = [result.op("Identity") for result in step(*arguments)]
        takes, gives = [
            [helper.make_tensor_value_info(value.name, DOUBLE, None) for value in values]
            for values in (arguments, results)
        ]
        graph = helper.make_graph(body.nodes, results[0].name, takes, gives, body.constants)
        outputs = [self.op("Scan", *inputs, body=graph, num_scan_inputs=len(sequences))]
        outputs += [self.fresh() for _ in results[1:]]
        self.nodes[-1].output.extend(value.name for value in outputs[1:])
        return outputs

    def model(self, columns: int, outputs: dict[str, tuple[Value, Any, list[int]]]) -> Any:
        """The whole model. Each output has a value, a NumPy type and its shape after the rows."""
        described = []
        for name, (value, dtype, shape) in outputs.items():
            self.nodes.append(helper.make_node("Identity", [value.name], [name]))
            kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            described.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        table = helper.make_tensor_value_info("X", DOUBLE, ["rows", columns])
        return helper.make_model(
            helper.make_graph(self.nodes, "polysep", [table], described, self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
