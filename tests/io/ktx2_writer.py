"""KTX2 files whose 4x4 blocks each have one colour, which takes no real encoder."""

import struct

import numpy as np

from tests.io.writers import Gltf

BASISU = "KHR_texture_basisu"
CODECS = "etc1s", "uastc", "zstd"
# ETC1S has five bits a channel, so colours are made of 0 and 255, and come back within this.
TOLERANCE = 4

_CODE_LENGTH_ORDER = [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16]


class _Bits:
    def __init__(self):
        self.value = self.count = 0

    def put(self, value, count):
        self.value |= int(value) << self.count
        self.count += count

    def table(self, length):
        """A Huffman table of 2 ** length symbols, each with a code of that length."""
        self.put(2**length, 14)
        self.put(len(_CODE_LENGTH_ORDER), 5)
        for each in _CODE_LENGTH_ORDER:
            self.put(each == length, 3)
        self.put(0, 2**length)

    def symbol(self, value, length):
        self.put(int(f"{value % 2**length:0{length}b}"[::-1], 2), length)

    def __bytes__(self):
        return self.value.to_bytes(-(-self.count // 8), "little")


def _uastc(blocks):
    """Mode 8, with the hints that give its colour in ETC."""
    data = []
    colors, which = np.unique(blocks.reshape(-1, 4), axis=0, return_inverse=True)
    for color in colors.tolist():
        bits = _Bits()
        for value, count in [(0x17, 5), *((part, 8) for part in color), (1, 1), (0, 3), (2, 2)]:
            bits.put(value, count)
        for part in color[:3]:
            bits.put(part >> 3, 5)
        data.append(bytes(bits).ljust(16, b"\0"))
    return b"".join(data[index] for index in which.ravel())


def _zstd(data):
    """A frame of one raw block."""
    return (
        struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data)) + (len(data) << 3 | 1).to_bytes(3, "little") + data
    )


def _etc1s(levels, has_alpha):
    """The codebooks, and the data of each level."""
    slices = [[level[..., :3] >> 3, level[..., [3, 3, 3]] >> 3][: 1 + has_alpha] for level in levels]
    colors = sorted(
        {tuple(color) for pair in slices for part in pair for color in part.reshape(-1, 3).tolist()}
    )
    endpoints, selectors, tables = _Bits(), _Bits(), _Bits()
    for length in 5, 5, 5, 3:
        endpoints.table(length)
    endpoints.put(0, 1)
    for step in np.diff([(16, 16, 16), *colors], axis=0).tolist():
        endpoints.symbol(0, 3)
        for part in step:
            endpoints.symbol(part, 5)
    selectors.put(0b100, 3)
    selectors.put(0xAAAAAAAA, 32)
    for length in 8, 8, 1, 1:
        tables.table(length)
    tables.put(64, 13)

    def encoded(part):
        bits, last = _Bits(), 0
        for y, x in np.ndindex(part.shape[:2]):
            if not (x % 2 or y % 2):
                bits.symbol(255, 8)
            index = colors.index(tuple(part[y, x].tolist()))
            bits.symbol((index - last) % len(colors), 8)
            bits.symbol(0, 1)
            last = index
        return bytes(bits)

    books = [bytes(endpoints), bytes(selectors), bytes(tables)]
    codebooks, data = struct.pack("<2H4I", len(colors), 1, *map(len, books), 0), []
    for pair in slices:
        color, alpha = [*map(encoded, pair), b""][:2]
        codebooks += struct.pack("<5I", 0, 0, len(color), len(color) if alpha else 0, len(alpha))
        data.append(color + alpha)
    return codebooks + b"".join(books), data


def ktx2(levels, codec="uastc", size=None, channels=None, srgb=True, **metadata):
    """levels: for each, the RGBA of its blocks, or one RGBA for all. channels: the descriptor's ids"""
    width, height = size or (4 * len(levels[0][0]), 4 * len(levels[0]))
    shapes = [[-(-max(side >> n, 1) // 4) for side in (height, width)] for n in range(len(levels))]
    levels = [
        np.broadcast_to(np.uint8(each), (*shape, 4)) for each, shape in zip(levels, shapes, strict=True)
    ]
    has_alpha = bool((levels[0][..., 3] < 255).any())
    if codec == "etc1s":
        channels = channels or [0, 15][: 1 + has_alpha]
        codebooks, data = _etc1s(levels, len(channels) == 2)
        model, scheme, unpacked = 163, 1, [0] * len(levels)
    else:
        channels, codebooks, data = channels or [3 * has_alpha], b"", [_uastc(level) for level in levels]
        model, scheme, unpacked = 166, 2 * (codec == "zstd"), [len(each) for each in data]
        data = [_zstd(each) for each in data] if scheme else data
    length = 24 + 16 * len(channels)
    descriptor = struct.pack("<2I2H8B8x", 4 + length, 0, 2, length, model, srgb, 1 + srgb, 0, 3, 3, 0, 0)
    for n, channel in enumerate(channels):
        descriptor += struct.pack("<H2B8xI", 64 * n, 63 if codebooks else 127, channel, 2**32 - 1)
    pairs = [f"{key}\0{value}\0".encode() for key, value in metadata.items()]
    pairs = b"".join(struct.pack("<I", len(pair)) + pair + bytes(-len(pair) % 4) for pair in pairs)
    parts = [descriptor, pairs, codebooks, *data]
    starts = np.cumsum([80 + 24 * len(levels), *map(len, parts)]).tolist()
    places = [(start if part else 0, len(part)) for start, part in zip(starts, parts, strict=False)]
    fields = 0, 1, width, height, 0, 0, 1, len(levels), scheme, *places[0], *places[1], *places[2]
    index = [struct.pack("<3Q", *place, length) for place, length in zip(places[3:], unpacked, strict=True)]
    return b"".join([b"\xabKTX 20\xbb\r\n\x1a\n", struct.pack("<13I2Q", *fields), *index, *parts])


def basisu_square(encoded, fallback=None, slots=(), sampler=None, **material):
    """An unlit square from -1 to 1 that shows the picture, or a lit one that has it in `slots`."""
    gltf = Gltf()
    fields = {"extensions": {BASISU: {"source": gltf.add("images", bufferView=gltf.view(encoded))}}}
    if sampler:
        fields["sampler"] = gltf.add("samplers", **sampler)
    index = gltf.texture(fallback, **fields) if fallback else gltf.add("textures", **fields)
    gltf.json |= {"extensionsUsed": [BASISU], "extensionsRequired": [] if fallback else [BASISU]}
    material |= {slot: {"index": index} for slot in slots} or {
        "pbrMetallicRoughness": {"baseColorTexture": {"index": index}},
        "extensions": {"KHR_materials_unlit": {}},
    }
    return gltf.show(
        [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)],
        [0, 1, 2, 0, 2, 3],
        material=gltf.add("materials", **material),
        TEXCOORD_0=gltf.accessor([(0, 1), (1, 1), (1, 0), (0, 0)]),
    )
