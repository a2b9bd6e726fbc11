"""How polysep's own objects travel between processes."""

import pickle
from typing import Any

import cloudpickle


class Parcel:
    """Dask does not search it for tasks, and its arrays arrive aligned, as compiled code needs.

    Sent on their own, they would be views at any offset into a network buffer.
    """

    def __init__(self, content: Any) -> None:
        self.content = content

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(self.content, protocol=4)

    def __setstate__(self, state: bytes) -> None:
        self.content = pickle.loads(state)
