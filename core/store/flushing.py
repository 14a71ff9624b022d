"""Makes files and their names outlast a power cut."""

import errno
import os
from collections.abc import Collection
from pathlib import Path


def flush(files: Collection[Path]) -> None:
    """`os.sync` would wait for every disk and share of the machine, and reports no failure.

    Not for a database that is open, whose locks end when any descriptor of its file is closed.
    """
    for path in (*files, *{file.parent for file in files}):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some shares cannot flush a folder.
                raise
        finally:
            os.close(descriptor)
