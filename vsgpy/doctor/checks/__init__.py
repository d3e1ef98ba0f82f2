"""The checks. Between them they run every pass; a test holds them to that."""

from vsgpy.doctor.checks import (
    lights,
    memory,
    overlays,
    points_and_lines,
    surfaces,
    textures,
    transparency,
    views,
)
from vsgpy.doctor.checks.window import window
from vsgpy.doctor.rig import Job

_ONE, _FOUR, _BOTH = (1,), (4,), (1, 4)  # samples: the only two counts that every device has

CHECKS = tuple(
    Job(f"{check.__name__.replace('_', ' ')}, {samples}x", check, samples)
    for check, counts in (
        (surfaces.every_output, _BOTH),
        (surfaces.smooth_edges, _FOUR),
        (surfaces.far_from_the_origin, _ONE),
        (surfaces.instances, _ONE),
        (surfaces.skins_and_morphs, _ONE),
        (surfaces.clip_planes, _BOTH),
        (surfaces.depth_prepass, _BOTH),
        (surfaces.picking, _ONE),
        (textures.filters, _BOTH),
        (textures.mipmaps, _ONE),
        (textures.cut_outs, _BOTH),
        (textures.background_picture, _FOUR),
        (textures.color_scale, _ONE),
        (lights.studio, _FOUR),
        (lights.lamps, _ONE),
        (lights.many_lights, _ONE),
        (lights.maps_and_clearcoat, _ONE),
        (lights.environment, _ONE),
        (lights.shadows, _ONE),
        (lights.shadow_catcher, _FOUR),
        (lights.ambient_occlusion, _ONE),
        (transparency.blending, _BOTH),
        (transparency.own_shader, _FOUR),
        (transparency.glass, _ONE),
        (transparency.frosted_glass, _FOUR),
        (points_and_lines.points, _BOTH),
        (points_and_lines.lines, _BOTH),
        (points_and_lines.eye_dome_lighting, _BOTH),
        (overlays.no_depth_test, _FOUR),
        (overlays.highlight, _FOUR),
        (overlays.head_up_display, _FOUR),
        (overlays.own_pass, _FOUR),
        (views.worlds, _BOTH),
        (views.distorting_lens, _FOUR),
        (views.fisheye_lens, _ONE),
        (views.tiles, _ONE),
        (views.render_to_texture, _ONE),
        (memory.edits, _ONE),
        (memory.large_uploads, _ONE),
        (memory.compaction, _ONE),
        (memory.large_mesh, _ONE),
        (window, _FOUR),
    )
    for samples in counts
)
