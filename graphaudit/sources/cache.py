"""The cache of benchmark files, which are downloaded or copied in with `fetch --from`.

A file gets its final name only once it is complete and verified.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphaudit import progress
from graphaudit.errors import DownloadError, InputError, VerificationError
from graphaudit.readers import archives, read_errors
from graphaudit.readers.files import File, Folder, local_file, reading
from graphaudit.readers.locating import locate
from graphaudit.sources import download
from graphaudit.sources.cards import CardFile, FileSpec

MAX_AUTOMATIC_DOWNLOAD_BYTES = 10**9  # only `fetch` downloads more than this


def home() -> Path:
    if configured := os.environ.get("GRAPHAUDIT_HOME"):
        return Path(configured).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("graphaudit", appauthor=False)


def cached_path(card: CardFile, spec: FileSpec) -> Path:
    return home() / "files" / card.store / spec.filename


def _sidecar(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def total_size(specs: list[FileSpec]) -> int:
    """Return the total size of these files in bytes, using estimates where it is not exact."""
    return sum(spec.size or spec.about or 0 for spec in specs)


def missing_files(card: CardFile) -> list[FileSpec]:
    """Return the card's required files that are not in the cache."""
    return [spec for spec in card.needed if not cached_path(card, spec).is_file()]


def _in_mirror_folder(spec: FileSpec) -> bool:
    locations = map(download.mirror_location, spec.urls)
    return any(isinstance(location, Path) and location.is_file() for location in locations)


def is_available_offline(card: CardFile) -> bool:
    """Return whether the graph can be read without the network."""
    return all(map(_in_mirror_folder, missing_files(card)))


def too_large_error(card: CardFile, size: int | None = None) -> DownloadError:
    amount = f"about {size / 1e9:.1f} GB" if size else "over 1 GB"
    return DownloadError(
        f"{card.name} needs a download of {amount}.", f"run graphaudit fetch {card.address} first"
    )


def _reject_pointer(path: Path, name: str) -> None:
    if pointer := read_errors.read_pointer(path):
        read_errors.reject_pointer(name, pointer, VerificationError)


def verify(path: Path, spec: FileSpec, name: str) -> None:
    """Raise unless the file is data, with the size and the hash that its card gives."""
    import hashlib

    _reject_pointer(path, name)
    size = path.stat().st_size

    def digest(algorithm: str, prefix: bytes) -> str:
        with (
            reading(name, "a file"),
            path.open("rb") as stream,
            progress.task(f"Verifying {spec.filename}"),
        ):
            return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, prefix)).hexdigest()

    checks = (
        ("size", spec.size, str(size)),
        ("SHA-256", spec.sha256, spec.sha256 and digest("sha256", b"")),
        ("git blob id", spec.git_blob, spec.git_blob and digest("sha1", b"blob %d\0" % size)),
    )
    for property_name, expected, actual in checks:
        if expected is not None and actual != str(expected).lower():
            raise VerificationError(
                f"{name} has the {property_name} {actual}, not {expected}, and was not used.",
                "it was damaged in transit, or its source has changed; try again, or give a good "
                "copy to fetch NAME --from PATH",
            )


def stamp(path: Path) -> list[int]:
    """Return the size, mtime and ctime. A program can restore the mtime, but not the ctime."""
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _verification_record(path: Path, spec: FileSpec) -> str:
    return json.dumps([*stamp(path), spec.sha256, spec.git_blob])


def _is_verified(path: Path, spec: FileSpec) -> bool:
    """Return whether the file is unchanged since it was verified, which saves hashing it."""
    with suppress(OSError):
        return _sidecar(path, "verified").read_text() == _verification_record(path, spec)
    return False


def _mark_verified(path: Path, spec: FileSpec) -> None:
    with suppress(OSError):  # a read-only cache is hashed each time
        _sidecar(path, "verified").write_text(_verification_record(path, spec))


def set_aside(path: Path) -> None:
    """Rename a file that failed a check to *.rejected, so that it is kept but not used."""
    with suppress(OSError):
        aside = path.replace(_sidecar(path, "rejected"))
        progress.notice(f"Moved {path.name}, which failed its check, to {aside}.")


@contextmanager
def _lock_for_writing(path: Path) -> Iterator[Path]:
    """Hold the file's lock, and yield the partial file's path."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(_sidecar(path, "lock")):
            yield _sidecar(path, "part")
    except OSError as error:
        raise DownloadError(
            f"{path} could not be written: {error.strerror or error}.",
            "free some disk space, or point GRAPHAUDIT_HOME at another folder",
        ) from error


def _verify_and_rename(part: Path, path: Path, spec: FileSpec, origin: str | Path) -> None:
    try:
        with part.open("rb+") as stream:
            start = stream.read(512).lstrip().lower()
            os.fsync(stream.fileno())
        if not part.stat().st_size or start.startswith((b"<!doctype html", b"<html")):
            raise download.not_data_error(origin)
        verify(part, spec, download.redact_url(origin))
    except DownloadError:
        part.unlink()
        raise
    finally:
        download.version_file(part).unlink(missing_ok=True)
    part.replace(path)
    _mark_verified(path, spec)


def obtain(
    card: CardFile, spec: FileSpec, *, offline: bool, any_size: bool, rehash: bool = False
) -> Path:
    """Return the path of a verified file in the cache, downloading it first if necessary.

    `rehash` checks the file even if it is unchanged since it was last verified.
    """
    path = cached_path(card, spec)
    if not rehash and _is_verified(path, spec):
        return path
    errors: list[DownloadError] = []
    if path.is_file():  # placed by hand, or changed since it was checked
        try:
            verify(path, spec, str(path))
            _mark_verified(path, spec)
            return path
        except VerificationError as error:
            errors.append(error)
            with suppress(OSError):
                _sidecar(path, "verified").unlink()
    with _lock_for_writing(path) as part:
        if _is_verified(path, spec):  # another process fetched it while this one waited
            return path
        if errors:
            set_aside(path)
        for url in spec.urls:
            try:
                _transfer(card, spec, download.mirror_location(url), part, offline, any_size)
                return path
            except download.TooLarge:
                raise too_large_error(card) from None
            except DownloadError as error:
                errors.append(error)
    manual_hint = card.manual or f"get {spec.filename}"
    manual_hint += f"; then run graphaudit fetch {card.address} --from PATH"
    errors.append(DownloadError(f"{card.name} cannot be downloaded automatically.", manual_hint))
    reported = next((error for error in errors if isinstance(error, VerificationError)), errors[0])
    raise type(reported)(reported.message, manual_hint) if card.manual else reported


def _transfer(
    card: CardFile, spec: FileSpec, location: str | Path, part: Path, offline: bool, any_size: bool
) -> None:
    """Copy or download one file into the cache, and verify it."""
    path = cached_path(card, spec)
    if isinstance(location, Path):
        _reject_pointer(location, str(location))
        if not location.is_file():
            raise DownloadError(
                f"{card.name} needs {location}, which the mirror lacks.",
                "add the file, or unset GRAPHAUDIT_MIRROR to download it from its host",
            )
        shutil.copyfile(location, part)
        return _verify_and_rename(part, path, spec, location)
    if offline:
        raise DownloadError(
            f"{card.name} needs {spec.filename}, which is not in the cache.",
            f"leave out --offline, or run graphaudit fetch {card.address} where there is a network",
        )
    resumed = part.exists()
    progress.notice(f"Downloading {download.redact_url(location)}")
    try:
        max_bytes = spec.size or (None if any_size else MAX_AUTOMATIC_DOWNLOAD_BYTES)
        download.download(location, part, hashed=spec.hashed, max_bytes=max_bytes)
    except download.TooLarge:
        if not spec.size:
            raise
        part.unlink(missing_ok=True)
        message = f"{download.redact_url(location)} is larger than the {spec.size} bytes expected."
        raise VerificationError(message, "its source has changed; use fetch --from PATH") from None
    try:
        return _verify_and_rename(part, path, spec, location)
    except VerificationError:
        if not resumed:
            raise
    return _transfer(card, spec, location, part, offline, any_size)  # retry from the start


@contextmanager
def importing_files(card: CardFile, source: str | os.PathLike[str]) -> Iterator[None]:
    """Copy a card's files into the cache, and restore the previous ones if the block fails."""
    existing = [path for spec in card.needed if (path := cached_path(card, spec)).is_file()]
    try:
        _copy_into_cache(card, source)
        yield
    except BaseException:
        for path in existing:
            if (replaced := _sidecar(path, "earlier")).exists():
                replaced.replace(path)
            elif not path.exists():
                _sidecar(path, "rejected").replace(path)
        raise
    for path in existing:
        _sidecar(path, "earlier").unlink(missing_ok=True)


def _copy_into_cache(card: CardFile, source: str | os.PathLike[str]) -> None:
    """Copy the card's files from a file, a folder or an archive, matching them by name."""
    source_path = Path(source).expanduser()
    origin = local_file(source_path) if source_path.is_file() else locate(source)
    candidates = list(origin.files.values()) if isinstance(origin, Folder) else [origin]
    specs = list({spec.filename: spec for spec in card.files.values() if not spec.path}.values())

    def match_specs(files: list[File]) -> dict[FileSpec, File]:
        by_name = {Path(file.name).name.casefold(): file for file in files}
        spellings = (
            (spec, name.casefold()) for spec in specs for name in (*spec.aliases, spec.filename)
        )
        return {spec: by_name[name] for spec, name in spellings if name in by_name}

    matched = match_specs(candidates)
    if not matched and isinstance(origin, File) and origin.is_archive:
        matched = match_specs(list(archives.members(origin).files.values()))
    if not matched and isinstance(origin, File) and len(card.needed) == 1:
        matched = {card.needed[0]: origin}
    if not matched:
        raise InputError(
            f"{source} holds none of the files of {card.name}.",
            f"give a file, folder or archive with {', '.join(spec.filename for spec in specs)}",
        )
    for spec, file in matched.items():
        path = cached_path(card, spec)
        with _lock_for_writing(path) as part:
            with file.open_stored() as stored, part.open("wb") as copy:
                shutil.copyfileobj(stored, copy, 1 << 20)
            if path.exists() and spec in card.needed:
                path.replace(_sidecar(path, "earlier"))
            _verify_and_rename(part, path, spec, Path(file.name))
