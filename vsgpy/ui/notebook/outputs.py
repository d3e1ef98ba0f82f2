"""A widget's places in a notebook, each with a still picture for whoever reads it with no kernel.

JupyterLab and nbconvert prefer a widget, even a dead one, to a picture in the same output. So the still is an output
of its own, which widget.css hides behind a live widget, and which can be replaced without rebuilding that. Where a
front end says that it cannot hide it, the two become one output, and the still is no longer replaced.
"""

from base64 import b64encode
from collections import deque
from typing import Any
from uuid import uuid4

_MOST_KEPT_FRESH = 4  # a kernel never learns which outputs were cleared


class Outputs:
    """widget: its MIME bundle"""

    def __init__(self, shell: Any, widget: dict[str, Any]) -> None:
        self._shell, self._widget = shell, widget
        self._places: deque[str] = deque(maxlen=_MOST_KEPT_FRESH)
        self._still: dict[str, Any] = {}
        self._are_joined = False

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(self, png: bytes) -> None:
        self._places.append(place := uuid4().hex)
        self._still = _bundle_of(png)
        if self._are_joined:
            self._publish(place, self._widget | self._still, update=False)
        else:
            self._publish(place, self._widget, update=False)
            self._publish(f"{place}-still", self._still, update=False)

    def replace_still(self, png: bytes, only_last: bool = False) -> None:
        self._still = _bundle_of(png)
        if not self._are_joined:
            for place in list(self._places)[-1 if only_last else 0 :]:
                self._publish(f"{place}-still", self._still)

    def join(self) -> None:
        if not self._are_joined:
            self._are_joined = True
            for place in self._places:
                self._publish(f"{place}-still", {})
                self._publish(place, self._widget | self._still)

    def close(self) -> None:
        """Only the stills stay."""
        note = {"text/plain": "This view is closed. Run its cell again to open it."}
        while self._places:
            self._publish(self._places.pop(), note | self._still if self._are_joined else note)
        self._still = {}

    def _publish(self, place: str, bundle: dict[str, Any], update: bool = True) -> None:
        self._shell.display_pub.publish(bundle, {}, transient={"display_id": place}, update=update)


def _bundle_of(png: bytes) -> dict[str, Any]:
    return {"image/png": b64encode(png).decode()}
