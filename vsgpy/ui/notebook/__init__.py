"""The viewer, live in a notebook: the kernel draws, pictures go to the browser, and the mouse and keys come back.

It is built on anywidget, since jupyter-rfb and rendercanvas, which add a picture stream to that, send input with
no limit on a slow link, draw on whichever thread a message arrives, and pass on no repeat of a held key.
"""

from vsgpy.errors import Error

try:
    import anywidget  # noqa: F401
except ImportError:
    raise Error(
        'a live view in a notebook needs anywidget. Run pip install "vsgpy[notebook]" and reload the page; '
        "or, for a desktop window, call show(scene, window=True)"
    ) from None

from vsgpy.ui.notebook.widget import NotebookWidget

__all__ = ["NotebookWidget"]
