"""The exceptions and warnings that vsgpy raises. A wrong argument is a plain ValueError or TypeError."""


class Error(Exception):
    """Base of every vsgpy error. The message names the cause and, where there is one, the remedy."""


class LoadError(Error):
    """A file could not be read as a scene."""


class DeviceError(Error):
    """There is no usable device or display, the device was lost, or it was used wrongly."""


class OutOfMemoryError(DeviceError):
    """The scene does not fit on the device, or in the memory budget."""


class HostCopyError(Error):
    """Data is needed in CPU memory, but `keep_host_copy=False` freed it there after its upload."""


class LoadWarning(UserWarning):
    """A file loaded without something that it refers to, such as a missing texture.

    transient: the cause was the network, the disk or a permission, so the same files may load whole later
    """

    def __init__(self, *args: object, transient: bool = False) -> None:
        super().__init__(*args)
        self.transient = transient
