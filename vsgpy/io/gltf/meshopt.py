"""Decoding the buffer views that meshoptimizer compressed."""

from vsgpy.io.gltf.entry import Entry

EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")

_BEST_RATIO = 1024  # of the attribute codec, on values that never change


def compression_of(view: Entry) -> Entry | None:
    return next(filter(None, map(view.extension, EXTENSIONS)), None)


def decompressed(compression: Entry, data: memoryview) -> memoryview:
    import meshopt

    count, stride = compression.integer("count"), compression.integer("byteStride")
    if count * stride > _BEST_RATIO * len(data):
        raise compression.error(f"{len(data)} bytes cannot hold {count} elements of {stride} bytes")
    compression.source.claim(count * stride, compression.place)
    mode, filter_name = compression.text("mode"), compression.text("filter", "NONE")
    try:
        values = meshopt.decode_gltf_buffer(data, count, stride, mode, filter_name)
    except (ValueError, RuntimeError, TypeError) as error:
        raise compression.error(f"its meshopt data cannot be decoded ({error})") from None
    return memoryview(values.reshape(-1).view("u1"))
