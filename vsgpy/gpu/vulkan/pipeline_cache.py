"""The driver's compiled pipelines, kept in the user's cache folder from one run to the next.

The file is a CRC-32 and then the driver's own data. Drivers crash on damaged data, so a file that fails the
check is passed over. The cache only saves time: a failure to read or write it is no error.
"""

import zlib
from contextlib import suppress

from platformdirs import user_cache_path

from vsgpy.atomic import replacing
from vsgpy.gpu.vulkan.api import create, ffi, lib, struct
from vsgpy.gpu.vulkan.owner import Owned, Owner

_FORMAT_VERSION = 1
_MOST_BYTES = 64 * 2**20  # past this it starts afresh, since old shaders never leave it


class PipelineCache(Owned):
    def __init__(self, owner: Owner) -> None:
        self._path = user_cache_path("vsgpy") / f"pipelines-v{_FORMAT_VERSION}-{owner.adapter.cache_id}.bin"
        self._loaded = b""
        with suppress(OSError):
            content = self._path.read_bytes()
            if content[:4] == _checksum(content[4:]) and len(content) < _MOST_BYTES:
                self._loaded = content[4:]
        info = struct(
            "VkPipelineCacheCreateInfo",
            initialDataSize=len(self._loaded),
            pInitialData=ffi.from_buffer(self._loaded),
        )
        handle = create(lib.vkCreatePipelineCache, owner.handle, info, "VkPipelineCache")
        super().__init__(owner, handle, lib.vkDestroyPipelineCache)

    def _release(self) -> None:
        size = ffi.new("size_t*")
        lib.vkGetPipelineCacheData(self.owner.handle, self.handle, size, ffi.NULL)
        if size[0] > len(self._loaded):
            data = bytearray(size[0])
            if lib.vkGetPipelineCacheData(self.owner.handle, self.handle, size, ffi.from_buffer(data)) == 0:
                self._save(bytes(data[: size[0]]))
        super()._release()

    def _save(self, data: bytes) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as file:
                file.write(_checksum(data) + data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")
