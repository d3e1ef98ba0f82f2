"""Taking URLs apart and putting them together."""

import re
from urllib.parse import quote, urljoin

from urllib3.util import parse_url

_PORTS = {"http": 80, "https": 443}
_RESERVED = "%/:?#[]@!$&'()*+,;="
_BARE_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_HAS_HOST = re.compile(r"([a-z][a-z0-9+.-]*:)?//", re.IGNORECASE)


def origin_of(url: str) -> str | None:
    """Scheme, host and port in one spelling, by the parser that will connect; None unless it is HTTP(S)."""
    try:
        parts = parse_url(url)
    except ValueError:
        return None
    if parts.scheme not in _PORTS or not parts.host:
        return None
    port = "" if parts.port in (None, _PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{parts.host}{port}"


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
        path, mark, query = _BARE_PERCENT.sub("%25", escaped).partition("#")[0].partition("?")
        if not _HAS_HOST.match(path):
            path = path.replace("+", "%2B")  # object stores read a bare plus as a space
        return urljoin(base, path + mark + query)
    except ValueError:
        return ""
