"""Path-traces a scene of fidelity_scenes.py with Mitsuba 3, and keeps the picture.

Mitsuba has no glTF material, so each is given as its nearest. One difference is Mitsuba's own: its rough
metals lose the light that bounces twice between microfacets, so they are darker than they should be.
"""

import hashlib
import json
import math

import mitsuba as mi
import numpy as np
from fidelity_scenes import unit

from vsgpy.scene.color import srgb_to_linear

mi.set_variant("scalar_rgb")

BOUNCES = 12
IOR = 1.5
HEAD_ON = ((IOR - 1) / (IOR + 1)) ** 2


def rgb(linear):
    return {"type": "rgb", "value": np.asarray(linear).tolist()}


def microfacets(roughness):
    return {"distribution": "ggx", "alpha": max(roughness**2, 1e-3)}


def coated(base, weight, roughness):
    mirror = {"type": "roughconductor", "material": "none", **microfacets(roughness)}
    return {"type": "blendbsdf", "weight": weight, "base": base, "top": mirror}


def base_layer(material):
    color, roughness = rgb(srgb_to_linear(material.get("color", (1, 1, 1)))), material["roughness"]
    if material.get("transmission"):
        kind = {"type": "roughdielectric", **microfacets(roughness)} if roughness else {"type": "dielectric"}
        return kind | {"int_ior": IOR, "ext_ior": 1.0}
    metallic = float(material.get("metallic", 0))
    if not metallic and roughness > 0.5:
        # There the diffuse term of `principled`, which is Disney's, gains energy. glTF's is Lambert's.
        return coated({"type": "diffuse", "reflectance": color}, HEAD_ON, roughness)
    # These two settings give `principled` the same two widths of GGX as glTF's.
    across = max(roughness**2, 1e-3)
    along = across + (1 - across) * material.get("anisotropy_strength", 0) ** 2
    widths = {"roughness": (along * across) ** 0.25, "anisotropic": (1 - across / along) / 0.9}
    return {"type": "principled", "base_color": color, "metallic": metallic, "eta": IOR, **widths}


def shape(mesh, eye):
    material = mesh.material
    arrays = {
        "vertex_positions": mesh.positions,
        "vertex_normals": mesh.normals,
        "vertex_texcoords": mesh.uvs,
    }
    result = {"type": "mesh", "faces": mesh.indices, "arrays": arrays, "bsdf": base_layer(material)}
    if "clearcoat" in material:
        # glTF mixes a coat in by Fresnel's term towards the viewer. No plug-in does, so the vertices carry it.
        facing = np.abs((mesh.normals * unit(eye - mesh.positions)).sum(axis=1))
        result["coat"] = material["clearcoat"] * (HEAD_ON + (1 - HEAD_ON) * (1 - facing) ** 5)
        weight = {"type": "mesh_attribute", "name": "vertex_coat"}
        result["bsdf"] = coated(result["bsdf"], weight, material["clearcoat_roughness"])
    if "attenuation_color" in material:
        absorption = -np.log(srgb_to_linear(material["attenuation_color"])) / material["attenuation_distance"]
        most = absorption.max()  # an "rgb" here may not pass 1
        result["interior"] = {
            "type": "homogeneous",
            "albedo": 0.0,
            "sigma_t": rgb(absorption / most),
            "scale": float(most),
        }
    return result


def looking(origin, target):
    return np.array(mi.ScalarTransform4f().look_at(list(origin), list(target), [0, 1, 0]).matrix)


def emitter(kind, light):
    strength = rgb(srgb_to_linear(light["color"]) * light["intensity"])
    if kind == "DirectionalLight":
        return {"type": "directional", "direction": list(light["direction"]), "irradiance": strength}
    if kind == "PointLight":
        return {"type": "point", "position": list(light["position"]), "intensity": strength}
    # Mitsuba's cone fades by another curve than glTF's, so a hard cone projects a picture of glTF's.
    inner, outer = np.radians([light["inner_angle"], light["outer_angle"]])
    offsets = ((np.arange(256) + 0.5) / 128 - 1) * math.tan(outer)
    cosine = 1 / np.sqrt(1 + np.add.outer(offsets**2, offsets**2))
    fade = np.clip((cosine - math.cos(outer)) / (math.cos(inner) - math.cos(outer)), 0, 1) ** 2
    return {
        "type": "spot",
        "to_world": looking(light["position"], np.add(light["position"], light["direction"]).tolist()),
        "intensity": strength,
        "cutoff_angle": light["outer_angle"],
        "beam_width": light["outer_angle"] - 0.01,
        "texture": {"type": "bitmap", "bitmap": np.dstack([fade] * 3), "raw": True},
    }


def description(scene, size, samples):
    """Mitsuba's dictionary, with arrays in place of its objects so that it can be hashed."""
    shapes = [shape(mesh, scene.eye) for mesh in scene.meshes]
    parts = shapes + [emitter(*light) for light in scene.lights]
    if scene.environment is not None:
        quarter_turn = looking((0, 0, 0), (1, 0, 0))  # Mitsuba's centre column looks along +Z
        parts.append({"type": "envmap", "bitmap": scene.environment, "to_world": quarter_turn})
    absorbs = any("interior" in each for each in shapes)
    return {
        "type": "scene",
        "integrator": {"type": "volpath" if absorbs else "path", "max_depth": BOUNCES},
        "sensor": {
            "type": "perspective",
            "fov": scene.fov_y,
            "fov_axis": "y",
            "to_world": looking(scene.eye, scene.target),
            "sampler": {"type": "multijitter", "sample_count": samples},
            "film": {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}},
        },
        **{f"part_{index}": part for index, part in enumerate(parts)},
    }


def loaded_mesh(part):
    properties = mi.Properties()
    for key in part.keys() & {"bsdf", "interior"}:
        properties[key] = mi.load_dict(part[key])
    counts = len(part["arrays"]["vertex_positions"]), len(part["faces"])
    mesh = mi.Mesh("mesh", *counts, props=properties, has_vertex_normals=True, has_vertex_texcoords=True)
    if "coat" in part:
        mesh.add_attribute("vertex_coat", 1, part["coat"].tolist())
    parameters = mi.traverse(mesh)
    parameters["faces"] = part["faces"].astype(np.uint32).ravel()
    for key, array in part["arrays"].items():
        parameters[key] = array.astype(np.float32).ravel()
    parameters.update()
    parameters["vertex_normals"] = part["arrays"]["vertex_normals"].astype(np.float32).ravel()
    parameters.update()  # the first update, having new positions, computed normals of its own
    return mesh


def with_objects(value, key=""):
    if key == "bitmap":
        return mi.Bitmap(value.astype(np.float32))
    if key == "to_world":
        return mi.ScalarTransform4f(value.tolist())
    if not isinstance(value, dict):
        return value
    if value["type"] == "mesh":
        return loaded_mesh(value)
    return {name: with_objects(each, name) for name, each in value.items()}


def digest(array):
    return hashlib.sha256(array.astype(np.float32).tobytes()).hexdigest()


def path_traced(scene, size, samples, seed, cache):
    """Linear (height, width, 3). It is kept in the folder `cache`, under a hash of all that Mitsuba is told."""
    plain = description(scene, size, samples)
    content = json.dumps([mi.__version__, seed, plain], default=digest)
    path = cache / f"{hashlib.sha256(content.encode()).hexdigest()[:24]}.npy"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.npy")
        np.save(unfinished, np.array(mi.render(mi.load_dict(with_objects(plain)), seed=seed)))
        unfinished.replace(path)
    return np.load(path)
