"""From a local party's model to a GGUF file on disk. The hub is asked only for what its cache lacks."""

import math
import re
import time
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import constants

from disputatio.core.parties.local.presets import is_trial
from disputatio.core.parties.protocol import Fault, OnProgress, PartySpec

_USUAL_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0")
_SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")
_NOT_A_MODEL = re.compile(r"mmproj|imatrix|(^|/)mtp-", re.IGNORECASE)
_REPORT_EVERY = 0.1


def hub_cache() -> Path:
    return Path(constants.HF_HUB_CACHE)


def is_fetched(spec: PartySpec) -> bool:
    """Whether the model can be started without a download."""
    if is_trial(spec):
        return _converted(spec.model).exists()
    return Path(spec.model).is_absolute() or _cached(spec.model) is not None


def _converted(repo: str) -> Path:
    # Beside the hub's cache, not in our own, so that every home that shares the download shares this too.
    return hub_cache().parent / "disputatio" / f"{repo.replace('/', '--')}-Q8_0.gguf"


def _cached(model: str) -> Path | None:
    repo, _, quant = model.partition(":")
    for snapshot in (hub_cache() / f"models--{repo.replace('/', '--')}" / "snapshots").glob("*"):
        present = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*.gguf") if path.exists()]
        if names := choose(present, quant):
            return snapshot / names[0]
    return None


def trial_file(repo: str, on_progress: OnProgress) -> Path:
    target = _converted(repo)
    if not target.exists():
        from disputatio.core.parties.local.convert import SOURCES, convert

        target.parent.mkdir(parents=True, exist_ok=True)
        sources = [_download(repo, name, on_progress) for name in SOURCES]
        on_progress(f"Converting {repo}", 0, None)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                convert({source.name: source for source in sources}, target)
    return target


def gguf_file(model: str, on_progress: OnProgress) -> Path:
    """`model` is an absolute path, OWNER/NAME, or OWNER/NAME:QUANT, where QUANT is any part of a file's name."""
    if Path(model).is_absolute():
        with Path(model).open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Fault("unavailable", f"{model} is not a GGUF file")
        return Path(model)
    if cached := _cached(model):
        return cached
    from huggingface_hub import list_repo_files

    repo, _, quant = model.partition(":")
    listed = list_repo_files(repo)
    if not (names := choose(listed, quant)):
        offered = ", ".join(name for name in listed if name.endswith(".gguf")) or "none; look for its -GGUF repository"
        raise Fault("unavailable", f"{repo} has no GGUF file that fits. Name one as {repo}:FILE. It has: {offered}")
    first, *_ = [_download(repo, name, on_progress) for name in names]
    return first


def choose(names: list[str], quant: str) -> list[str]:
    """The file for that quantisation, or for a usual one, or all its shards. Empty unless all are there."""
    models = sorted(name for name in names if name.endswith(".gguf") and not _NOT_A_MODEL.search(name))
    for wanted in (quant,) if quant else (*_USUAL_QUANTS, ""):
        if fitting := [name for name in models if wanted.lower() in name.lower()]:
            best = min(fitting, key=len)
            if (shard := _SHARD.search(best)) is None:
                return [best]
            shards = [name for name in fitting if _SHARD.split(name)[0] == _SHARD.split(best)[0]]
            return shards if len(shards) == int(shard[1]) else []
    return []


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"


def _download(repo: str, name: str, on_progress: OnProgress) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._reported = 0.0

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.n == self.total or time.monotonic() - self._reported > _REPORT_EVERY:
                self._reported = time.monotonic()
                on_progress(f"Downloading {_size(self.total or 0)} of {repo}", int(self.n), self.total)

        def update_transfer(self, *_: Any, **__: Any) -> None:
            """Having these spares us a second bar, for bytes on the wire."""

        set_transfer_postfix_str = set_postfix_str = update_transfer

    if isinstance(cached := try_to_load_from_cache(repo, name), str):
        return Path(cached)
    return Path(hf_hub_download(repo, name, tqdm_class=None if name.endswith(".json") else Reporter))
