"""Model files: downloaded once at a pinned revision, or copied in by hand on an offline site."""

import logging
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from passerby.core.errors import PasserbyError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """Files of one commit of a repository on the Hugging Face Hub."""

    repository: str
    revision: str
    size_bytes: Mapping[str, int]
    """Of each file, by name. It tells a copy that was cut short from a whole one."""

    @property
    def folder(self) -> str:
        return f"{self.repository.split('/')[-1]}-{self.revision[:8]}"


def make_once(path: Path, make: Callable[[Path], object]) -> None:
    """Unless `path` exists, have `make` write a file or folder of that name inside the scratch folder it is given.

    It appears whole or not at all, and of several processes that start at once only one does the work.
    """
    if path.exists():
        return
    from filelock import FileLock

    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            if path.exists():
                return
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                make(scratch)
                (scratch / path.name).rename(path)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise PasserbyError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Set `models` in passerby.toml to a folder that you can write to and that has room."
        ) from None


def fetch(checkpoint: Checkpoint, name: str, models: Path) -> Path:
    """The path of one of the checkpoint's files. If it is there already, the network is not touched."""
    path = models / checkpoint.folder / name
    make_once(path, lambda scratch: _download(checkpoint, path, scratch))
    found, expected = path.stat().st_size, checkpoint.size_bytes[name]
    if found != expected:
        raise PasserbyError(
            f"{path}: has {found:,} bytes, not {expected:,}, so it is incomplete or of another model. "
            "Copy it again, or delete it to have it downloaded."
        )
    return path


def _download(checkpoint: Checkpoint, path: Path, scratch: Path) -> None:
    # The library reads this as it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, hf_hub_url

    # The library draws its bar only on a terminal.
    log.warning("Downloading %s (%d MB), once.", checkpoint.repository, checkpoint.size_bytes[path.name] // 10**6)
    try:
        hf_hub_download(checkpoint.repository, path.name, revision=checkpoint.revision, local_dir=scratch, token=False)
    # The library passes on the errors of whichever HTTP client and transfer back end it uses.
    except Exception as error:
        url = hf_hub_url(checkpoint.repository, path.name, revision=checkpoint.revision)
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise PasserbyError(
            f"{checkpoint.repository}: {path.name} could not be downloaded ({cause}). "
            f"Check the connection, or fetch {url} on another machine and copy it to {path}."
        ) from None
