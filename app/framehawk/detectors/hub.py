"""Downloads weights from Hugging Face, and tells it nothing else."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import (
    HfApi,
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from tqdm import tqdm

# The hub reads its environment variable once, maybe before Framehawk was imported.
constants.HF_HUB_DISABLE_TELEMETRY = True


def address(repository: str, file: str | None = None) -> str:
    """To show: without a mirror's password."""
    whole = hf_hub_url(repository, file) if file else f"{constants.ENDPOINT}/{repository}"
    return re.sub(r"//[^/]*@", "//", whole)


def cached(repository: str, file: str) -> Path | None:
    found = try_to_load_from_cache(repository, file)
    return Path(found) if isinstance(found, str) else None


def size_of(repository: str, file: str) -> int:
    """It asks once, whereas a download would retry for half a minute without a network."""
    return get_hf_file_metadata(hf_hub_url(repository, file)).size or 0


def has(repository: str, file: str) -> bool:
    try:
        size_of(repository, file)
    except EntryNotFoundError:
        return False
    except HfHubHTTPError as error:
        if error.response.status_code != 404:  # a mirror does not say what it is that it lacks
            raise
        return False
    return True


def files_of(repository: str) -> list[str]:
    """Not by `list_repo_files`, which has no timeout."""
    info = HfApi().model_info(repository, timeout=constants.DEFAULT_REQUEST_TIMEOUT)
    return [file.rfilename for file in info.siblings or ()]


def download(
    repository: str, file: str, progress: Callable[[int, int], None] | None = None, again: bool = False
) -> Path:
    """Into the hub's own cache. Without `progress`, the hub draws its bar."""

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0
        received = 0  # Xet's transfer runs ahead of the file that is put together from it

        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)

        def update(self, count: float = 1) -> None:
            self.n += count
            if progress:
                progress(int(max(self.n, self.received)), int(self.total or 0))

        def update_transfer(self, count: int) -> None:
            self.received += count
            self.update(0)

        def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None:
            pass

    return Path(hf_hub_download(repository, file, force_download=again, tqdm_class=Bar if progress else None))
