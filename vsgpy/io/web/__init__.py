"""Reading over HTTP. Importing this imports urllib3, so it is left until a URL or an origin is given."""

from vsgpy.io.web.network import Network

__all__ = ["Network"]
