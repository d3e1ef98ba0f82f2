"""Graphics pipelines."""

from contextlib import ExitStack
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.types import PipelineSpec
from vsgpy.gpu.vulkan.api import NULL, ffi, lib, query, struct, vk
from vsgpy.gpu.vulkan.owner import Owned, Owner

_TOPOLOGIES = {
    "points": vk.VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
    "lines": vk.VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
    "triangles": vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
}
_CULL_MODES = {
    "none": vk.VK_CULL_MODE_NONE,
    "back": vk.VK_CULL_MODE_BACK_BIT,
    "front": vk.VK_CULL_MODE_FRONT_BIT,
}


def create_pipeline(owner: Owner, spec: PipelineSpec, render_pass: Any, layout: Any, cache: Any) -> Owned:
    if spec.wireframe and "fillModeNonSolid" not in owner.adapter.features:
        raise DeviceError(f'{owner.adapter.info.name} cannot draw wireframes; use topology="lines"')
    with ExitStack() as modules:
        stages = []
        for stage, code in (
            (vk.VK_SHADER_STAGE_VERTEX_BIT, spec.vertex_shader),
            (vk.VK_SHADER_STAGE_FRAGMENT_BIT, spec.fragment_shader),
        ):
            module = owner.make("ShaderModule", codeSize=len(code), pCode=ffi.from_buffer("uint32_t[]", code))
            modules.callback(module.destroy)
            stages.append(_stage(stage, module.handle, spec.constants))
        outputs = 1 + len(spec.render_pass.more_formats)
        dynamic = [vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
        info = struct(
            "VkGraphicsPipelineCreateInfo",
            stageCount=len(stages),
            pStages=stages,
            pVertexInputState=_vertex_input(spec),
            pInputAssemblyState=_state("InputAssembly", topology=_TOPOLOGIES[spec.topology]),
            pViewportState=_state("Viewport", viewportCount=1, scissorCount=1),
            pRasterizationState=_state(
                "Rasterization",
                polygonMode=vk.VK_POLYGON_MODE_LINE if spec.wireframe else vk.VK_POLYGON_MODE_FILL,
                cullMode=_CULL_MODES[spec.cull],
                frontFace=vk.VK_FRONT_FACE_CLOCKWISE
                if spec.clockwise
                else vk.VK_FRONT_FACE_COUNTER_CLOCKWISE,
                lineWidth=1.0,
            ),
            pMultisampleState=_state("Multisample", rasterizationSamples=spec.render_pass.samples),
            pDepthStencilState=_state(
                "DepthStencil",
                depthTestEnable=spec.depth_test,
                depthWriteEnable=spec.depth_test and not spec.blend,
                depthCompareOp=vk.VK_COMPARE_OP_GREATER_OR_EQUAL,
            ),
            pColorBlendState=_state(
                "ColorBlend", attachmentCount=outputs, pAttachments=[_blending(spec.blend)] * outputs
            ),
            pDynamicState=_state("Dynamic", dynamicStateCount=len(dynamic), pDynamicStates=dynamic),
            layout=layout,
            renderPass=render_pass,
        )
        handle = query(lib.vkCreateGraphicsPipelines, "VkPipeline", owner.handle, cache, 1, info, NULL)
    return Owned(owner, handle, lib.vkDestroyPipeline)


def _state(name: str, **fields: Any) -> Any:
    return struct(f"VkPipeline{name}StateCreateInfo", **fields)


def _stage(stage: int, module: Any, constants: tuple[int, ...]) -> Any:
    specialisation = struct(
        "VkSpecializationInfo",
        mapEntryCount=len(constants),
        pMapEntries=[(index, 4 * index, 4) for index in range(len(constants))],
        dataSize=4 * len(constants),
        pData=ffi.new("uint32_t[]", constants),
    )
    return struct(
        "VkPipelineShaderStageCreateInfo",
        stage=stage,
        module=module,
        pName="main",
        pSpecializationInfo=specialisation,
    )


def _vertex_input(spec: PipelineSpec) -> Any:
    rates = vk.VK_VERTEX_INPUT_RATE_VERTEX, vk.VK_VERTEX_INPUT_RATE_INSTANCE
    return _state(
        "VertexInput",
        vertexBindingDescriptionCount=2,
        pVertexBindingDescriptions=[(index, spec.strides[index], rates[index]) for index in (0, 1)],
        vertexAttributeDescriptionCount=len(spec.attributes),
        pVertexAttributeDescriptions=[(a.location, a.binding, a.format, a.offset) for a in spec.attributes],
    )


def _blending(enabled: bool) -> dict[str, int]:
    return {
        "blendEnable": enabled,
        "srcColorBlendFactor": vk.VK_BLEND_FACTOR_ONE,
        "dstColorBlendFactor": vk.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        "srcAlphaBlendFactor": vk.VK_BLEND_FACTOR_ONE,
        "dstAlphaBlendFactor": vk.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        "colorWriteMask": 0xF,
    }
