"""The container of a saved model: a JSON description, raw arrays, and a checksum of both.

docs/files.md gives the layout. Reading runs no code from the file, and allocates in proportion to
the file's real length.
"""

import hashlib
import json
import math
import os
import re
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from polysep._atomic import FilePath, replacing
from polysep._checks import is_sparse

MAGIC = b"\x89polysep"
VERSION = 1
_PREFIX = struct.Struct("<8sQQQ")  # magic, version, bytes of description, bytes of arrays
_DIGEST_SIZE = 32
_DTYPE = re.compile(r"\|[biu]1|<[iu][248]|<f[248]|(<U|\|S)[1-9]\d{0,6}|<[mM]8\[\w{1,12}\]")


class UnstorableError(ValueError):
    """A value has no form in the file."""


def _tagged(tag: str, **fields: Any) -> dict[str, Any]:
    return {"$": tag, **fields}


class Packer:
    """Turns values into JSON, and sets the bytes of their arrays aside."""

    def __init__(self) -> None:
        self.chunks: list[memoryview] = []
        self.size = 0

    def pack(self, value: Any) -> Any:
        if type(value) is float and not math.isfinite(value):
            return _tagged("float", value=repr(value))
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, np.generic):
            return _tagged("scalar", array=self.pack(np.array(value)))
        if isinstance(value, np.ndarray):
            return self._pack_array(np.asarray(value))
        if type(value) is bytes:
            return _tagged("bytes", hex=value.hex())
        if isinstance(value, list | tuple):
            items = [self.pack(item) for item in value]
            return items if isinstance(value, list) else _tagged("tuple", items=items)
        if isinstance(value, Mapping):
            if all(type(key) is str and key != "$" for key in value):
                return {key: self.pack(item) for key, item in value.items()}
            return _tagged("dict", items=[self.pack(list(pair)) for pair in value.items()])
        if is_sparse(value) and value.format == "csr":
            parts = {
                name: self.pack(getattr(value, name)) for name in ("data", "indices", "indptr")
            }
            tag = "csr_array" if type(value).__name__ == "csr_array" else "csr_matrix"
            return _tagged(tag, shape=[int(size) for size in value.shape], **parts)
        raise UnstorableError(f"a {type(value).__name__} cannot be stored without pickle")

    def _pack_array(self, array: np.ndarray) -> dict[str, Any]:
        shape = list(array.shape)
        if array.dtype.kind in "OT":
            return _tagged("objects", shape=shape, items=self.pack(array.ravel().tolist()))
        dtype = array.dtype.newbyteorder("<")
        if not _DTYPE.fullmatch(dtype.str):
            raise UnstorableError(f"an array of {array.dtype} cannot be stored")
        self.chunks.append(np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data)
        self.size += array.nbytes
        return _tagged("array", dtype=dtype.str, shape=shape, offset=self.size - array.nbytes)


class _Unpacker:
    def __init__(self, arrays: memoryview) -> None:
        self.arrays = arrays
        self.unclaimed = len(arrays)

    def unpack(self, node: dict[str, Any]) -> Any:
        """The value of a JSON object whose members are already unpacked."""
        match node:
            case {"$": "array", "dtype": str(dtype), "shape": list(shape), "offset": int(offset)}:
                return self._array(dtype, _checked_shape(shape), offset)
            case {"$": "float", "value": "inf" | "-inf" | "nan" as value}:
                return float(value)
            case {"$": "bytes", "hex": str(digits)}:
                return bytes.fromhex(digits)
            case {"$": "tuple", "items": list(items)}:
                return tuple(items)
            case {"$": "dict", "items": list(items)}:
                return dict(items)
            case {"$": "scalar", "array": np.ndarray(ndim=0) as array}:
                return array[()]
            case {"$": "objects", "shape": list(shape), "items": list(items)}:
                return np.fromiter(items, object, len(items)).reshape(_checked_shape(shape))
            case {"$": "csr_array" | "csr_matrix" as tag, "shape": [_, _] as shape}:
                parts = (node.get(name) for name in ("data", "indices", "indptr"))
                return _sparse(tag, _checked_shape(shape), *parts)
            case {"$": tag}:
                raise ValueError(f"a value tagged {tag!r:.40} is unknown or malformed")
        return node

    def _array(self, code: str, shape: tuple[int, ...], offset: int) -> np.ndarray:
        if not _DTYPE.fullmatch(code):
            raise ValueError(f"an array has the unknown type {code!r:.40}")
        dtype = np.dtype(code)
        size = math.prod(shape) * dtype.itemsize
        self.unclaimed -= size
        if self.unclaimed < 0 or not 0 <= offset <= len(self.arrays) - size:
            raise ValueError(f"an array of shape {shape} needs more bytes than the file has")
        stored = np.frombuffer(self.arrays[offset : offset + size], dtype)
        if dtype.kind == "U" and stored.view("<u4").max(initial=0) > 0x10FFFF:
            raise ValueError("an array of text holds something that is not a character")
        return stored.astype(dtype.newbyteorder("=").str).reshape(shape)


def _checked_shape(shape: Any) -> tuple[int, ...]:
    if len(shape) > 8 or not all(type(size) is int and 0 <= size < 2**48 for size in shape):
        raise ValueError(f"{shape!r:.60} is not a shape")
    return tuple(shape)


def _sparse(kind: str, shape: tuple[int, ...], *parts: Any) -> Any:
    import scipy.sparse

    for part, kinds in zip(parts, "fii", strict=True):
        if not isinstance(part, np.ndarray) or part.ndim != 1 or part.dtype.kind != kinds:
            raise ValueError("a sparse matrix has a part of the wrong type")
    _, indices, starts = parts
    if (np.diff(starts) < 0).any() or starts[-1:].tolist() != [len(indices)]:
        raise ValueError("a sparse matrix has rows that do not add up")
    matrix = getattr(scipy.sparse, kind)(parts, shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def write_archive(path: FilePath, content: Any) -> None:
    """Replace ``path`` by a file that holds ``content``."""
    packer = Packer()
    description = json.dumps(packer.pack(content), allow_nan=False).encode()
    prefix = _PREFIX.pack(MAGIC, VERSION, len(description), packer.size)
    digest = hashlib.sha256()
    with replacing(path) as file:
        for chunk in (memoryview(prefix + description), *packer.chunks):
            digest.update(chunk)
            file.write(chunk)
        file.write(digest.digest())


def read_archive(path: FilePath) -> Any:
    """What ``write_archive`` stored. Any fault in the file is a ValueError."""
    # With a larger buffer, joining what is left in it to the rest would copy the whole file.
    with open(os.fspath(path), "rb", buffering=_PREFIX.size) as file:
        prefix = file.read(_PREFIX.size)
        if prefix.startswith(b"svm_type"):
            raise ValueError("it is a LIBSVM model, which read_libsvm_model opens")
        if not prefix.startswith(MAGIC):
            raise ValueError("it is not a model saved by polysep")
        if len(prefix) < _PREFIX.size:
            raise ValueError("it is cut short")
        rest = memoryview(file.read())
    _, version, described, stored = _PREFIX.unpack(prefix)
    if version != VERSION:
        raise ValueError(
            f"it claims format version {version}, and this polysep reads version {VERSION}: "
            "upgrade polysep, unless the file is damaged"
        )
    if len(rest) != described + stored + _DIGEST_SIZE:
        missing = described + stored + _DIGEST_SIZE - len(rest)
        how = "cut short" if missing > 0 else "too long"
        raise ValueError(f"it is damaged, or {how} by {abs(missing):,} bytes")
    digest = hashlib.sha256(prefix)
    digest.update(rest[:-_DIGEST_SIZE])
    if digest.digest() != rest[-_DIGEST_SIZE:]:
        raise ValueError("it was damaged or altered: its checksum does not match")
    unpacker = _Unpacker(rest[described:-_DIGEST_SIZE])
    try:
        return json.loads(str(rest[:described], "utf-8"), object_hook=unpacker.unpack)
    except (TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"its description is malformed ({error})") from None
