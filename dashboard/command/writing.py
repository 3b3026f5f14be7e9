"""Writing output files atomically: after a failure, every file is as it was."""

import errno
import os
import secrets
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from dashboard.errors import InputError

_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def check_file(path: Path) -> None:
    """Refuse a path that cannot be written. Call this before computing the content."""
    with _reporting_failure(path):
        if path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if path.exists() and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not is_stream(path):
            _probe(path.resolve().parent)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be created or written to."""
    with _reporting_failure(folder):
        _probe(next(path for path in (folder, *folder.parents) if os.path.lexists(path)))


def is_stream(path: Path) -> bool:
    """Return whether the path is a pipe, a device or an open descriptor, none of which can be replaced."""
    try:
        return not stat.S_ISREG(path.stat().st_mode) or path.parent in _DESCRIPTOR_FOLDERS
    except FileNotFoundError:
        return False


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write all of the files or none. Symbolic links are followed, and permissions are kept."""
    for path in files:
        check_file(path)
    with ExitStack() as cleanup:
        staged = {}
        for path, content in files.items():
            with _reporting_failure(path):
                if is_stream(path):
                    path.write_bytes(content)
                else:
                    staged[path] = _temporary_in(path.resolve().parent, cleanup)
                    _stage(staged[path], content, path)
        with ExitStack() as rollback:
            for position, (path, temporary) in enumerate(staged.items(), 1):
                with _reporting_failure(path):
                    target = path.resolve()
                    if position < len(staged):  # A later file may still fail.
                        _back_up(target, rollback, cleanup)
                    temporary.replace(target)
            rollback.pop_all()


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all of the files or none, creating the folder if necessary."""
    missing = [*takewhile(lambda path: not path.exists(), (folder, *folder.parents))]
    with ExitStack() as rollback:
        for path in reversed(missing):
            with _reporting_failure(folder), suppress(FileExistsError):
                path.mkdir()
                rollback.callback(path.rmdir)
        write_files({folder / name: content for name, content in files.items()})
        rollback.pop_all()


@contextmanager
def _reporting_failure(path: Path) -> Iterator[None]:
    """Report an `OSError` with the user's path, rather than with that of a temporary file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from error


def _temporary_in(folder: Path, cleanup: ExitStack) -> Path:
    """Create an empty file. Unlike those of `tempfile`, it has the permissions of any other new file."""
    temporary = folder / f".breakeven-{secrets.token_hex(8)}.tmp"
    temporary.touch(exist_ok=False)
    cleanup.callback(temporary.unlink, missing_ok=True)
    return temporary


def _probe(folder: Path) -> None:
    with ExitStack() as cleanup:
        _temporary_in(folder, cleanup)


def _stage(temporary: Path, content: bytes, target: Path) -> None:
    with temporary.open("wb") as file:
        if target.exists():
            existing = target.stat()
            if sys.platform != "win32":
                with suppress(OSError):  # Only root can give a file away, but a member can set its group.
                    os.chown(temporary, -1, existing.st_gid)
                    os.chown(temporary, existing.st_uid, -1)
            temporary.chmod(stat.S_IMODE(existing.st_mode))
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _back_up(target: Path, rollback: ExitStack, cleanup: ExitStack) -> None:
    if target.exists():
        backup = target.replace(_temporary_in(target.parent, cleanup))
        rollback.callback(backup.replace, target)
    else:
        rollback.callback(target.unlink, missing_ok=True)
