"""Getting bytes onto the device, and moving them about on it."""

from vsgpy.transfer.transfer_task import Destinations, TransferTask

__all__ = ["Destinations", "TransferTask"]
