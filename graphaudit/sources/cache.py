"""The cache of benchmark files. A file gets its final name only once it is whole and checked.

Putting files that the user got by hand into the cache.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphaudit import progress
from graphaudit.errors import DownloadError, InputError, VerificationError
from graphaudit.readers import read_errors
from graphaudit.readers.files import File, Folder, local, members, reading
from graphaudit.readers.locating import locate
from graphaudit.sources import download
from graphaudit.sources.cards import Card, FileSpec

UNASKED_BYTES = 10**9  # only `fetch` downloads more than this


def home() -> Path:
    if chosen := os.environ.get("GRAPHAUDIT_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("graphaudit", appauthor=False)


def path_of(card: Card, spec: FileSpec) -> Path:
    return home() / "files" / card.store / spec.filename


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def size_of(specs: list[FileSpec]) -> int:
    return sum(spec.size or spec.about or 0 for spec in specs)


def lacking(card: Card) -> list[FileSpec]:
    return [spec for spec in card.needed if not path_of(card, spec).is_file()]


def _in_mirror_folder(spec: FileSpec) -> bool:
    return any(isinstance(at := download.mirrored(url), Path) and at.is_file() for url in spec.urls)


def at_hand(card: Card) -> bool:
    """Whether the graph can be read without the network."""
    return all(map(_in_mirror_folder, lacking(card)))


def too_large(card: Card, size: int | None = None) -> DownloadError:
    amount = f"about {size / 1e9:.1f} GB" if size else "over 1 GB"
    return DownloadError(
        f"{card.name} needs a download of {amount}.",
        f"run graphaudit fetch {card.address} first",
    )


def _refuse_pointer(path: Path, name: str) -> None:
    if pointer := read_errors.pointer_at(path):
        read_errors.refuse_pointer(name, pointer, VerificationError)


def verify(path: Path, spec: FileSpec, name: str) -> None:
    """Raise unless the file is data, with the size and the hash that its card gives."""
    import hashlib

    _refuse_pointer(path, name)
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
    for kind, wanted, found in checks:
        if wanted is not None and found != str(wanted).lower():
            raise VerificationError(
                f"{name} has the {kind} {found}, not {wanted}, and was not used.",
                "it was damaged on the way, or its source has changed; try again, or give a good "
                "copy to fetch NAME --from PATH",
            )


def stamp(path: Path) -> list[int]:
    """What a write changes. A program can put the modification time back, but not the ctime."""
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _receipt(path: Path, spec: FileSpec) -> str:
    return json.dumps([*stamp(path), spec.sha256, spec.git_blob])


def _is_trusted(path: Path, spec: FileSpec) -> bool:
    """A receipt saves hashing the file again while it is unchanged."""
    with suppress(OSError):
        return beside(path, "verified").read_text() == _receipt(path, spec)
    return False


def _trust(path: Path, spec: FileSpec) -> None:
    with suppress(OSError):  # a read-only cache is hashed each time
        beside(path, "verified").write_text(_receipt(path, spec))


def set_aside(path: Path) -> None:
    """Keep a file that failed a check, under a name that nothing reads."""
    with suppress(OSError):
        aside = path.replace(beside(path, "rejected"))
        progress.notice(f"Moved {path.name}, which failed its check, to {aside}.")


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Hold the file's lock, and yield the partial file's path."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(beside(path, "lock")):
            yield beside(path, "part")
    except OSError as error:
        raise DownloadError(
            f"{path} could not be written: {error.strerror or error}.",
            "free some disk space, or point GRAPHAUDIT_HOME at another folder",
        ) from error


def accept(part: Path, path: Path, spec: FileSpec, origin: str | Path) -> None:
    try:
        with part.open("rb+") as stream:
            start = stream.read(512).lstrip().lower()
            os.fsync(stream.fileno())
        if not part.stat().st_size or start.startswith((b"<!doctype html", b"<html")):
            raise download.not_data(origin)
        verify(part, spec, download.shown(origin))
    except DownloadError:
        part.unlink()
        raise
    finally:
        download.version_file(part).unlink(missing_ok=True)
    part.replace(path)
    _trust(path, spec)


def obtain(
    card: Card, spec: FileSpec, *, offline: bool, any_size: bool, rehash: bool = False
) -> Path:
    """The checked file in the cache, fetched first if it is not there.

    `rehash` checks the file even where its receipt says that it is unchanged.
    """
    path = path_of(card, spec)
    if not rehash and _is_trusted(path, spec):
        return path
    errors: list[DownloadError] = []
    if path.is_file():  # placed by hand, or changed since it was checked
        try:
            verify(path, spec, str(path))
            _trust(path, spec)
            return path
        except VerificationError as error:
            errors.append(error)
            with suppress(OSError):
                beside(path, "verified").unlink()
    with writing(path) as part:
        if _is_trusted(path, spec):  # another process fetched it while this one waited
            return path
        if errors:
            set_aside(path)
        for url in spec.urls:
            try:
                _transfer(card, spec, download.mirrored(url), part, offline, any_size)
                return path
            except download.TooLarge:
                raise too_large(card) from None
            except DownloadError as error:
                errors.append(error)
    by_hand = card.manual or f"get {spec.filename}"
    by_hand += f"; then run graphaudit fetch {card.address} --from PATH"
    errors.append(DownloadError(f"{card.name} cannot be downloaded automatically.", by_hand))
    worst = next((error for error in errors if isinstance(error, VerificationError)), errors[0])
    raise type(worst)(worst.message, by_hand) if card.manual else worst


def _transfer(
    card: Card, spec: FileSpec, place: str | Path, part: Path, offline: bool, any_size: bool
) -> None:
    path = path_of(card, spec)
    if isinstance(place, Path):
        _refuse_pointer(place, str(place))
        if not place.is_file():
            raise DownloadError(
                f"{card.name} needs {place}, which the mirror lacks.",
                "add the file, or unset GRAPHAUDIT_MIRROR to download it from its host",
            )
        shutil.copyfile(place, part)
        return accept(part, path, spec, place)
    if offline:
        raise DownloadError(
            f"{card.name} needs {spec.filename}, which is not in the cache.",
            f"leave out --offline, or run graphaudit fetch {card.address} where there is a network",
        )
    resumed = part.exists()
    progress.notice(f"Downloading {download.shown(place)}")
    try:
        most = spec.size or (None if any_size else UNASKED_BYTES)
        download.download(place, part, hashed=spec.hashed, most=most)
    except download.TooLarge:
        if not spec.size:
            raise
        part.unlink(missing_ok=True)
        message = f"{download.shown(place)} is larger than the {spec.size} bytes expected."
        raise VerificationError(message, "its source has changed; use fetch --from PATH") from None
    try:
        return accept(part, path, spec, place)
    except VerificationError:
        if not resumed:
            raise
    return _transfer(card, spec, place, part, offline, any_size)  # the old part was bad


@contextmanager
def taking(card: Card, source: str | os.PathLike[str]) -> Iterator[None]:
    """Copy a card's files into the cache. If the block fails, the earlier ones come back."""
    earlier = [path for spec in card.needed if (path := path_of(card, spec)).is_file()]
    try:
        _take(card, source)
        yield
    except BaseException:
        for path in earlier:
            if (replaced := beside(path, "earlier")).exists():
                replaced.replace(path)
            elif not path.exists():
                beside(path, "rejected").replace(path)
        raise
    for path in earlier:
        beside(path, "earlier").unlink(missing_ok=True)


def _take(card: Card, source: str | os.PathLike[str]) -> None:
    """`source` is a file, a folder or a zip archive."""
    given = Path(source).expanduser()
    place = local(given) if given.is_file() else locate(source)
    offered = list(place.files.values()) if isinstance(place, Folder) else [place]
    specs = list({spec.filename: spec for spec in card.files.values() if not spec.path}.values())

    def matches(files: list[File]) -> dict[FileSpec, File]:
        by_name = {Path(file.name).name.casefold(): file for file in files}
        spellings = ((s, name.casefold()) for s in specs for name in (*s.aliases, s.filename))
        return {spec: by_name[name] for spec, name in spellings if name in by_name}

    found = matches(offered)
    if not found and isinstance(place, File):
        found = matches(list(members(place).files.values())) if place.suffix == ".zip" else {}
        found = found or ({card.needed[0]: place} if len(card.needed) == 1 else {})
    if not found:
        raise InputError(
            f"{source} holds none of the files of {card.name}.",
            f"give a file, folder or zip archive with {', '.join(s.filename for s in specs)}",
        )
    for spec, file in found.items():
        path = path_of(card, spec)
        with writing(path) as part:
            with file.open_stored() as stored, part.open("wb") as copy:
                shutil.copyfileobj(stored, copy, 1 << 20)
            if path.exists() and spec in card.needed:
                path.replace(beside(path, "earlier"))
            accept(part, path, spec, Path(file.name))
