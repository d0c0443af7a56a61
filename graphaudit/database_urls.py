"""Separate a PostgreSQL URL from its password, at the point where the URL enters the program.

The command line, the public functions and the card reader call `without_password`, so every later
step sees a URL that is safe to print or store. The passwords are kept until the call ends, and only
`with_password` hands them out.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes

from graphaudit.errors import UsageError

# JDBC and SQLAlchemy add to the scheme, as in jdbc:postgresql:// and postgresql+psycopg://.
_SCHEME = re.compile(r"\s*(?:jdbc:)?(postgres(?:ql)?)(?:\+\w+)?://", re.IGNORECASE)
# A mistyped URL, or libpq's `host=... password=...` form, which a message must not repeat either.
_NEAR_MISS = re.compile(
    r"\s*(jdbc:)?(postg|pg|psql)[\w+]*(:|//)\S.*(@|password=)"
    r"|(\w+=\S*\s+)+password\s*=|password\s*=.*\s\w+=",
    re.IGNORECASE | re.DOTALL,
)
# The start of one of libpq's connection parameters. Any other & or ? may be part of a password.
_PARAMETER = (
    r"(?:host|hostaddr|port|dbname|user|password|passfile|options|service|replication"
    r"|(?:ssl|gss|krb|tcp_|require|oauth_|scram_|keepalives|min_protocol|max_protocol)\w*"
    r"|connect_timeout|client_encoding|(?:fallback_)?application_name|channel_binding"
    r"|target_session_attrs|load_balance_hosts)="
)
_FIRST_PARAMETER = re.compile(rf"[?&]{_PARAMETER}", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    rf"[?&]((?:ssl)?password|oauth_client_secret|scram_\w+_key)=(.*?)(?=&{_PARAMETER}|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_HOST = r"(?:\[[^\]]*\]|[^:/?#,@\[\]]*)(?::\d*)?"
_ADDRESS = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^?#]*)?")
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")

_secrets: ContextVar[dict[str, dict[str, str]] | None] = ContextVar("secrets", default=None)


def is_postgres_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


@contextmanager
def keeping_passwords() -> Iterator[None]:
    """Keep the passwords that are removed within the block. Nested blocks share them."""
    outer = _secrets.get()
    token = _secrets.set({} if outer is None else outer)
    try:
        yield
    finally:
        _secrets.reset(token)


def without_password(value: Any) -> Any:
    """Return a PostgreSQL URL without its password, and any other value unchanged."""
    text = value.__fspath__() if hasattr(type(value), "__fspath__") else value
    if not isinstance(text, str):
        return value
    if (scheme := _SCHEME.match(text)) is None:
        if _NEAR_MISS.match(text):
            raise _malformed_error()
        return value
    user, password, rest = _split_credentials(text[scheme.end() :].rstrip())
    rest, table = rest.rsplit("#", 1) if "#" in rest else (rest, None)
    secrets = {"password": password} if password else {}
    secrets |= {key.lower(): secret for key, secret in _SECRET_PARAMETER.findall(rest)}
    address, *query = re.split("[?&]", _SECRET_PARAMETER.sub("", rest))
    if not _ADDRESS.fullmatch(address) or "#" in "".join(query):
        raise _malformed_error()
    url = f"{scheme[1].lower()}://{user.replace('@', '%40')}{'@' if user else ''}{address}"
    url += f"?{'&'.join(query)}" if query else ""
    if secrets and (kept := _secrets.get()) is not None:
        kept[url] = {key: _encoded(secret) for key, secret in secrets.items()}
    return url if table is None else f"{url}#{table}"


def _split_credentials(text: str) -> tuple[str, str, str]:
    """Split what follows the scheme into the user, the password and the rest.

    A password need not be percent-encoded, so it ends at the last @ before the parameters.
    """
    parameter = _FIRST_PARAMETER.search(text)
    end = text.rfind("@", 0, parameter.start() if parameter else len(text))
    if end < 0:
        return "", "", text
    credentials, rest = text[:end], text[end + 1 :]
    user, _, password = credentials.partition(":")
    # In host:5432/shop#a@b, the @ may belong to a table's name just as well as to a password.
    may_be_in_table = re.search("/.*#", credentials) and not re.search("[:/]", rest)
    if may_be_in_table or re.search("[/?#]", user):
        raise _malformed_error()
    return user, password, rest


def _encoded(secret: str) -> str:
    """Percent-encode a secret, which may be encoded already."""
    raw = secret.encode(errors="surrogateescape")
    return quote(raw if _STRAY_PERCENT.search(secret) else unquote_to_bytes(raw), safe="")


def _malformed_error() -> UsageError:
    return UsageError(
        "A PostgreSQL URL is malformed. It is not shown, since it may hold a password.",
        "write postgresql://user@host:5432/database#schema.table, and put the password in "
        "PGPASSWORD; in a name, write @ as %40",
    )


def with_password(url: str, **defaults: str) -> str:
    """Return the URL for the driver, with its secrets and any parameters that it does not set."""
    unset = {key: value for key, value in defaults.items() if not re.search(f"[?&]{key}=", url)}
    parameters = unset | (_secrets.get() or {}).get(url, {})
    query = "&".join(f"{key}={value}" for key, value in parameters.items())
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def without_secret_parameters(message: str) -> str:
    """Remove the secrets from a driver's message, which may quote the result of `with_password`."""
    return _SECRET_PARAMETER.sub("", message)


def database_name(url: str) -> str:
    """Return the database that a URL without a password names, or "" if it names none."""
    server = url.partition("#")[0]
    named = re.search("[?&]dbname=([^&]*)", server) or re.search("://[^/?]*/([^?]*)", server)
    return unquote(named[1]) if named else ""
