"""Downloads weights from Hugging Face, and tells it nothing else."""

from pathlib import Path

from huggingface_hub import constants, hf_hub_download


def download(repository: str, file: str) -> Path:
    # The hub reads its environment variable once, maybe before Framehawk was imported.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    return Path(hf_hub_download(repository, file))
