"""URIs that hold their own bytes."""

import binascii
from urllib.parse import unquote_to_bytes


def is_data_uri(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def data_uri_bytes(uri: str) -> bytes:
    """Raises ValueError."""
    kind, _, content = uri.partition(",")
    try:
        data = unquote_to_bytes(content)
        return (
            binascii.a2b_base64(data + b"==") if kind.rstrip().lower().endswith(";base64") else data
        )  # may lack padding
    except ValueError:
        raise ValueError("its data URI is not valid base64") from None
