"""Taking URLs apart and putting them together."""

import re
from urllib.parse import quote, urljoin

import httpx

_PORTS = {"http": 80, "https": 443}
_RESERVED = "%/:?#[]@!$&'()*+,;="
_BARE_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_HAS_HOST = re.compile(r"([a-z][a-z0-9+.-]*:)?//", re.IGNORECASE)


def origin_of(url: str) -> str | None:
    """Scheme, host and port in one spelling, by the parser that will connect; None unless it is HTTP(S)."""
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        return None
    if parts.scheme not in _PORTS or not parts.raw_host or not 0 <= (parts.port or 0) < 2**16:
        return None
    return f"{parts.scheme}://{parts.netloc.decode().lower().removesuffix(f':{_PORTS[parts.scheme]}')}"


def is_upgrade(old: str, new: str) -> bool:
    """Whether the second origin is the HTTPS side of the first."""
    before, after = httpx.URL(old), httpx.URL(new)
    return (before.scheme, after.scheme) == ("http", "https") and before.raw_host == after.raw_host


def with_percents_escaped(url: str) -> str:
    """Those that begin no escape, as in "50%.glb"."""
    return _BARE_PERCENT.sub("%25", url)


def query_of(url: str) -> str:
    return url.partition("#")[0].partition("?")[2]


def with_query(url: str, query: str) -> str:
    """`url` with those parameters of `query` that it lacks, exactly as they are written."""
    own = [pair for pair in query_of(url).split("&") if pair]
    names = {pair.partition("=")[0] for pair in own}
    added = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
    return f"{re.split('[?#]', url)[0]}?{'&'.join(own + added)}" if added else url


def joined(base: str, reference: str) -> str:
    """A name in a file as a URL; empty if it cannot be one."""
    try:
        escaped = quote(reference.replace("\\", "/"), _RESERVED, errors="surrogateescape")
        path, mark, query = with_percents_escaped(escaped).partition("#")[0].partition("?")
        if not _HAS_HOST.match(path):
            path = path.replace("+", "%2B")  # object stores read a bare plus as a space
        return urljoin(base, path + mark + query)
    except ValueError:
        return ""
