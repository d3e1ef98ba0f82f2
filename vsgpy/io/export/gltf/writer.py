"""From a scene graph to a glTF file."""

import numpy as np

from vsgpy.io.export.gltf.animations import Animations, far_offsets
from vsgpy.io.export.gltf.cameras import write_cameras
from vsgpy.io.export.gltf.document import Document, Json, named
from vsgpy.io.export.gltf.lights import Lights
from vsgpy.io.export.gltf.materials import Materials
from vsgpy.io.export.gltf.meshes import Meshes
from vsgpy.io.export.gltf.skins import write_skins
from vsgpy.io.export.gltf.survey import Survey
from vsgpy.io.export.gltf.textures import Textures
from vsgpy.io.export.gltf.unfolding import Unfolding
from vsgpy.io.export.output import Output
from vsgpy.io.export.placing import model_of
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import Y_UP_TO_Z_UP, MapFrame, saved_frame
from vsgpy.io.gltf.extras import AMBIENT_LIGHTS, GEOREFERENCE, own_extras
from vsgpy.scene import Model, Node, translate
from vsgpy.scene.arrays import Array
from vsgpy.scene.viewpoints import upright_axes


def write(scene: Node, output: Output) -> None:
    document = Document(output)
    survey = Survey(scene, document)
    model, name = model_of(scene) or Model(), scene.name if isinstance(scene, Model) else ""
    # Coordinates on a map stay the map's, even where those are feet.
    metres = model.unit.metres if model.georeference is None and model.unit else 1.0
    # Lights that the reader has fitted, and added its fill to, get their own units back. It will fit them again.
    load_factor = model.facts.get("light_scale") if model is scene and survey.has_fill else None
    animations = list(dict.fromkeys(animation for each in survey.models for animation in each.animations))
    textures, offsets = Textures(document, output.jpeg_quality), far_offsets(animations)
    meshes = Meshes(document, Materials(document, textures, metres), survey.models)
    lights = Lights(document, metres, load_factor or 1.0)

    unfolding = Unfolding(document, survey, meshes, lights, offsets)
    unfolding.unfold(scene)
    needs_root = write_skins(document, unfolding)
    write_cameras(document, unfolding, scene, metres)
    if (output.frame != np.eye(4)).any() and not (animations or unfolding.skin_uses):
        unfolding.tree.pass_down_translation(0)  # the node that gives it a new origin
    to_gltf = np.eye(4)
    to_gltf[:3, :3] = metres * upright_axes(scene.up)
    roots = unfolding.tree.settle(name, to_gltf if needs_root or (to_gltf != np.eye(4)).any() else None)
    writer = Animations(document, unfolding, offsets)
    for animation in animations:
        writer.write(animation)
    textures.write()

    entry, extras = named(name), _georeference(model, to_gltf, output.frame)
    if lights and load_factor is None and not survey.has_environment:
        extras[AMBIENT_LIGHTS] = lights.ambient
    if roots:
        document.root["nodes"], entry["nodes"] = unfolding.tree.entries, roots
    document.root["scene"] = document.add(
        "scenes", entry | {"extras": own_extras(extras)} if extras else entry
    )
    document.write()


def _georeference(model: Model, to_gltf: Array, to_given: Array) -> Json:
    """Its reference system, and the matrix from the file's coordinates to that system's, in glTF's order.

    to_given: from the model's coordinates to those that it had before it got a new origin
    """
    to_space = np.linalg.inv(to_gltf)
    if isinstance(model.georeference, MapReference):
        space: MapFrame | None = model.georeference.space
    else:
        space, to_space = saved_frame(model), Y_UP_TO_Z_UP @ to_given @ to_space
    if space is None or not space.system:
        return {}
    to_system = translate(space.origin) @ to_space
    return {GEOREFERENCE: {"system": space.system, "matrix": to_system.T.ravel().tolist()}}
