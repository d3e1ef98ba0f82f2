"""Reading over HTTP. Importing this imports httpx, so it is left until a URL or an origin is given."""

from vsgpy.io.web.network import Network

__all__ = ["Network"]
