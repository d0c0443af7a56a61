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

from graphaudit.errors import UsageError, quoted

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
    secrets = {"password": password} if password else {}
    for match in _SECRET_PARAMETER.finditer(rest):
        if "#" in match[2] and match.end() == len(rest):
            raise UsageError(
                "A PostgreSQL URL has a # after password=, which may belong to the password or "
                "begin a table's name.",
                "write # in a password as %23; to name a table, put the password in PGPASSWORD, "
                "or write postgresql://user:password@host/database#table",
            )
        secrets[match[1].lower()] = match[2]
    server, has_table, table = _SECRET_PARAMETER.sub("", rest).partition("#")
    address, *query = re.split("[?&]", server)
    if not _ADDRESS.fullmatch(address) or re.search("password=", address + table, re.IGNORECASE):
        raise _malformed_error()
    _refuse_unknown_parameters(query)
    url = f"{scheme[1].lower()}://{user.replace('@', '%40')}{'@' if user else ''}{address}"
    url += f"?{'&'.join(query)}" if query else ""
    if secrets and (kept := _secrets.get()) is not None:
        kept[url] = {key: _encoded(secret) for key, secret in secrets.items()}
    return f"{url}#{table}" if has_table else url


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


def _refuse_unknown_parameters(query: list[str]) -> None:
    """Refuse a parameter such as pwd=, whose value would otherwise appear in messages."""
    for parameter in filter(None, query):
        if re.search("password=", parameter, re.IGNORECASE) or "=" not in parameter:
            raise _malformed_error()
        if not re.match(_PARAMETER, parameter):
            raise UsageError(
                f"A PostgreSQL URL has the unknown parameter {quoted(parameter.split('=')[0])}.",
                "use libpq's parameters, such as sslmode, user and password",
            )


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
