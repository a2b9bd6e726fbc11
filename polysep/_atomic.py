"""Writes a file whole or not at all."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

type FilePath = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only if the block ends without an error.

    A link is followed, and an old file's permissions are kept.
    """
    path = os.fspath(path)
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):  # a device or a pipe must not be replaced
        with open(path, "wb") as file:
            yield file
        return
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)

    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".polysep-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if exists:
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            if exists:  # or a power cut could take both the old content and the new
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename == draft:
            raise OSError(error.errno, error.strerror, path) from None
        raise
