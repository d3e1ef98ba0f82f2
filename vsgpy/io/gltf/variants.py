"""The names and the materials of KHR_materials_variants."""

from vsgpy.io.gltf.entry import Entry

VARIANTS = "KHR_materials_variants"


def variant_names(document: Entry) -> list[str]:
    """In the file's order, and each different."""
    library, names = document.extension(VARIANTS), dict[str, None]()
    for entry in library.children("variants") if library else []:
        name = entry.name or f"variant {entry.index}"
        while name in names:
            name += f" ({entry.index})"
        names[name] = None
    return list(names)


def materials_by_variant(primitive: Entry, names: tuple[str, ...]) -> dict[str | None, Entry | None]:
    """The first, under None, is the primitive's own material, if it has one."""
    own = primitive.target("material", "materials") if "material" in primitive else None
    materials: dict[str | None, Entry | None] = {None: own}
    if names and (extension := primitive.extension(VARIANTS)):
        for mapping in extension.children("mappings"):
            for number in mapping.integers("variants"):
                if number >= len(names):
                    raise mapping.error(f"there is no variant {number}: the file has {len(names)}")
                materials.setdefault(names[number], mapping.target("material", "materials"))
    return materials
