"""Many files times many views, on Dask.

The caller's process decides what is out of date, and alone writes to the models' folders. Each Dask worker
passes its jobs to one drawing process of its own, which holds the device and writes to a staging folder. So a
file that crashes a decoder or a driver costs no Dask worker, and its signal can be reported.
"""

from vsgpy.batch.cameras import read_cameras
from vsgpy.batch.inputs import read_manifest
from vsgpy.batch.run import Report, render_batch
from vsgpy.batch.settings import Settings

__all__ = ["Report", "Settings", "read_cameras", "read_manifest", "render_batch"]
