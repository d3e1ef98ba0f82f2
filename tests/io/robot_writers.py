"""Small URDF and COLLADA files."""

from tests.files import write

SQUARE = "0 0 0  1 0 0  1 1 0  0 1 0"
CORNER = '<input semantic="VERTEX" source="#v" offset="0"/>'
UVS = '<input semantic="TEXCOORD" source="#uv" offset="0"/>'
QUAD = f'<triangles material="m">{CORNER}<p>0 1 2 0 2 3</p></triangles>'
BOX = '<box size="1 1 1"/>'


def source(name, text, params="XYZ", stride=None, offset=0):
    columns = "".join(f'<param name="{param}"/>' if param != "_" else "<param/>" for param in params)
    accessor = f'<accessor stride="{stride or len(params)}" offset="{offset}">{columns}</accessor>'
    common = f"<technique_common>{accessor}</technique_common>"
    return f'<source id="{name}"><float_array>{text}</float_array>{common}</source>'


def instance(tag="geometry", url="#g", **materials):
    bound = "".join(
        f'<instance_material symbol="{key}" target="#{name}"/>' for key, name in materials.items()
    )
    binding = f"<bind_material><technique_common>{bound}</technique_common></bind_material>"
    return f'<instance_{tag} url="{url}">{binding}</instance_{tag}>'


def effect(slots, name="paint", params="", shading="phong"):
    technique = f"<technique><{shading}>{slots}</{shading}></technique>"
    return f"""<library_effects><effect id="{name}-fx"><profile_COMMON>{params}{technique}</profile_COMMON></effect>
</library_effects><library_materials>
<material id="{name}"><instance_effect url="#{name}-fx"/></material></library_materials>"""


def diffuse(color):
    return f"<diffuse><color>{color}</color></diffuse>"


def dae(primitives=QUAD, *, positions=None, sources="", nodes=None, libraries="", asset=""):
    """A unit square in z = 0. Where `libraries` has the material "paint", it is bound."""
    bound = {"m": "paint"} if 'id="paint"' in libraries else {}
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>{asset}</asset>{libraries}
<library_geometries><geometry id="g" name="square"><mesh>
{positions or source("p", SQUARE)}{sources}
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
{primitives}
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s">{nodes or f'<node name="part">{instance(**bound)}</node>'}</visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene>
</COLLADA>"""


def textured_dae(file="wood.png", texture="image", params="", image="<init_from>{}</init_from>"):
    images = f'<library_images><image id="image">{image.format(file)}</image></library_images>'
    slots = f'<diffuse><texture texture="{texture}" texcoord="UV"/></diffuse>'
    return dae(
        QUAD.replace(CORNER, CORNER + UVS),
        sources=source("uv", "0 0 1 0 1 1 0 1", "ST"),
        libraries=images + effect(slots, params=params),
    )


def mesh(filename, scale="1 1 1"):
    return f'<mesh filename="{filename}" scale="{scale}"/>'


def colored(rgba, name=""):
    return f'<material name="{name}"><color rgba="{rgba}"/></material>'


def link(name, geometry="", more=""):
    visual = geometry and f"<visual><geometry>{geometry}</geometry>{more}</visual>"
    return f'<link name="{name}">{visual}</link>'


def joint(name, parent, child, kind="fixed", more=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{more}</joint>'
    )


def urdf(*elements):
    return '<?xml version="1.0"?>\n<robot name="rig">\n' + "\n".join(elements) + "\n</robot>\n"


def robot_file(folder, *elements):
    return write(folder / "rig.urdf", urdf(*elements))


def row_of(folder, *links):
    """From (geometry, material) pairs: links l0, l1 and so on, 2 apart along x."""
    joints = (joint(f"j{n}", "base", f"l{n}", more=f'<origin xyz="{2 * n} 0 0"/>') for n in range(len(links)))
    return robot_file(folder, link("base"), *(link(f"l{n}", *each) for n, each in enumerate(links)), *joints)
