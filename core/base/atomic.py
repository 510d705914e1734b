"""Replacing files so that no reader, and no crash, ever finds half of one."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, data: bytes, *, durable: bool = True, private: bool = False) -> None:
    """Through any link. A file keeps its mode and, where allowed, its owner; a new one may be `private`."""
    replace_files({path: data}, durable=durable, private=private)


def replace_files(contents: Mapping[Path, bytes], *, durable: bool = True, private: bool = False) -> None:
    """All or none. An OSError names the file that could not be written."""
    targets = {Path(os.path.realpath(path)): data for path, data in contents.items()}
    drafts = {target: target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}") for target in targets}
    before: dict[Path, bytes | None] = {}
    replaced: list[Path] = []
    try:
        for target, data in targets.items():
            _write_draft(drafts[target], target, data, durable=durable, private=private)
            if len(targets) > 1:
                before[target] = target.read_bytes() if target.exists() else None
        for target, draft in drafts.items():
            draft.replace(target)
            replaced.append(target)
    except OSError as error:
        _put_back({path: before[path] for path in replaced})
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        for target in drafts.keys() - replaced:
            with suppress(OSError):
                drafts[target].unlink()


def _write_draft(draft: Path, target: Path, data: bytes, *, durable: bool, private: bool) -> None:
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
        with suppress(FileNotFoundError):
            status = target.stat()
            with suppress(OSError):
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
            os.fchmod(file.fileno(), status.st_mode)
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _put_back(before: Mapping[Path, bytes | None]) -> None:
    for path, data in before.items():
        with suppress(OSError):
            if data is None:
                path.unlink()
            else:
                replace_file(path, data)
