"""Operations on Arrow arrays of text."""

from collections.abc import Iterable

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow


def is_ascii(texts: Arrow) -> bool:
    return bool(arrays.text_buffers(texts)[1].max(initial=0) < 128)


def folded(texts: Arrow) -> Arrow:
    """Normalise text for loose comparison: lower case, NFKC, and no invisible characters.

    Surrounding spaces, a leading @ or apostrophe, and trailing full stops are removed too.
    """
    from pyarrow import compute

    if is_ascii(texts):
        lower = compute.ascii_lower(texts)
    else:
        normal = compute.utf8_normalize(texts, "NFKC")
        lower = compute.utf8_lower(compute.replace_substring_regex(normal, r"\p{Cf}", ""))
    return compute.ascii_ltrim(compute.ascii_rtrim(lower, ". \t"), "@' \t")


def only_ascii(texts: Arrow) -> Arrow:
    """Remove everything but printable ASCII, so that texts in a wrong encoding compare equal."""
    from pyarrow import compute

    return compute.replace_substring_regex(texts, "[^ -~]", "")


def is_among(texts: Arrow, words: Iterable[str]) -> Array:
    """Return whether each text, without surrounding whitespace, is one of `words`."""
    from pyarrow import compute

    return arrays.to_numpy(
        compute.is_in(compute.utf8_trim_whitespace(texts), arrays.text_array(list(words)))
    )


def matches(texts: Arrow, pattern: str) -> Array:
    """Return whether each text contains a match of the regular expression. A null does not."""
    from pyarrow import compute

    return arrays.zero_filled(compute.match_substring_regex(texts, pattern).cast("uint8")).view(
        bool
    )
