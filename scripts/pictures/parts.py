"""Draw docs/images/parts.png: a cut, a hidden part and a highlight."""

from strip import CAMERA, SIZE, save_strip, still_life

import vsgpy as vsg

scene = still_life()
_, box, ball, _ = scene.children
with vsg.Renderer(*SIZE) as renderer:
    pictures = {"whole": renderer.render(scene, CAMERA).color}
    scene.clip_planes = [vsg.ClipPlane(point=(0, 0.6, 0), normal=(0, 1, 0), cap_color=(0.8, 0.1, 0.1))]
    pictures["cut, with red caps"] = renderer.render(scene, CAMERA).color
    scene.clip_planes = []
    renderer.view.hidden, renderer.view.highlighted = [ball], [box]
    pictures["ball hidden, box highlighted"] = renderer.render(scene, CAMERA).color
save_strip("parts.png", pictures)
