"""Graphics and compute pipelines."""

from contextlib import ExitStack
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.descriptors import Blend, ComputeSpec, PipelineSpec
from vsgpy.gpu.vulkan.api import NULL, ffi, lib, query, struct
from vsgpy.gpu.vulkan.bindings import VulkanLayout
from vsgpy.gpu.vulkan.owner import Owned, Owner

_TOPOLOGIES = {
    "points": lib.VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
    "lines": lib.VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
    "triangles": lib.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
}
_CULL_MODES = {
    "none": lib.VK_CULL_MODE_NONE,
    "back": lib.VK_CULL_MODE_BACK_BIT,
    "front": lib.VK_CULL_MODE_FRONT_BIT,
}
_ZERO, _ONE = lib.VK_BLEND_FACTOR_ZERO, lib.VK_BLEND_FACTOR_ONE
# The factors of the source and the destination: for colour, then for alpha.
_BLEND_FACTORS = {
    Blend.NONE: (_ONE, _ZERO) * 2,
    Blend.OVER: (_ONE, lib.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA) * 2,
    Blend.PREMULTIPLY: (_ZERO, lib.VK_BLEND_FACTOR_DST_ALPHA, _ZERO, _ONE),
    Blend.TINT: (_ZERO, lib.VK_BLEND_FACTOR_SRC_COLOR, _ONE, lib.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA),
}


class VulkanPipeline(Owned):
    def __init__(self, owner: Owner, handle: Any, layout: VulkanLayout) -> None:
        super().__init__(owner, handle, lib.vkDestroyPipeline)
        self.layout = layout


def create_compute_pipeline(owner: Owner, spec: ComputeSpec, layout: VulkanLayout, cache: Any) -> Owned:
    with ExitStack() as modules:
        stage = _stage(owner, modules, lib.VK_SHADER_STAGE_COMPUTE_BIT, spec.shader, spec.constants)
        info = struct("VkComputePipelineCreateInfo", stage=stage[0], layout=layout.handle)
        handle = query(lib.vkCreateComputePipelines, "VkPipeline", owner.handle, cache, 1, info, NULL)
    return VulkanPipeline(owner, handle, layout)


def create_graphics_pipeline(
    owner: Owner, spec: PipelineSpec, render_pass: Any, layout: VulkanLayout, cache: Any
) -> Owned:
    if spec.wireframe and "wireframe" not in owner.adapter.info.features:
        raise DeviceError(f'{owner.adapter.info.name} cannot draw wireframes; use topology="lines"')
    with ExitStack() as modules:
        stages = [
            _stage(owner, modules, lib.VK_SHADER_STAGE_VERTEX_BIT, spec.vertex_shader, spec.constants),
            _stage(owner, modules, lib.VK_SHADER_STAGE_FRAGMENT_BIT, spec.fragment_shader, spec.constants),
        ]
        outputs = len(spec.render_pass.colors)
        dynamic = [lib.VK_DYNAMIC_STATE_VIEWPORT, lib.VK_DYNAMIC_STATE_SCISSOR]
        info = struct(
            "VkGraphicsPipelineCreateInfo",
            stageCount=len(stages),
            pStages=stages,
            pVertexInputState=_vertex_input(spec),
            pInputAssemblyState=_state("InputAssembly", topology=_TOPOLOGIES[spec.topology]),
            pViewportState=_state("Viewport", viewportCount=1, scissorCount=1),
            pRasterizationState=_state(
                "Rasterization",
                polygonMode=lib.VK_POLYGON_MODE_LINE if spec.wireframe else lib.VK_POLYGON_MODE_FILL,
                cullMode=_CULL_MODES[spec.cull],
                frontFace=lib.VK_FRONT_FACE_CLOCKWISE
                if spec.clockwise
                else lib.VK_FRONT_FACE_COUNTER_CLOCKWISE,
                depthBiasEnable=any(spec.depth_bias),
                depthBiasConstantFactor=spec.depth_bias[0],
                depthBiasSlopeFactor=spec.depth_bias[1],
                lineWidth=1.0,
            ),
            pMultisampleState=_state("Multisample", rasterizationSamples=spec.render_pass.samples),
            pDepthStencilState=_state(
                "DepthStencil",
                depthTestEnable=spec.depth_test,
                depthWriteEnable=spec.depth_write,
                depthCompareOp=lib.VK_COMPARE_OP_GREATER_OR_EQUAL,
            ),
            pColorBlendState=_state(
                "ColorBlend", attachmentCount=outputs, pAttachments=[_blending(spec.blend)] * outputs
            ),
            pDynamicState=_state("Dynamic", dynamicStateCount=len(dynamic), pDynamicStates=dynamic),
            layout=layout.handle,
            renderPass=render_pass,
        )
        handle = query(lib.vkCreateGraphicsPipelines, "VkPipeline", owner.handle, cache, 1, info, NULL)
    return VulkanPipeline(owner, handle, layout)


def _state(name: str, **fields: Any) -> Any:
    return struct(f"VkPipeline{name}StateCreateInfo", **fields)


def _stage(owner: Owner, modules: ExitStack, stage: int, code: bytes, constants: tuple[int, ...]) -> Any:
    module = owner.make("ShaderModule", codeSize=len(code), pCode=ffi.from_buffer("uint32_t[]", code))
    modules.callback(module.destroy)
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
        module=module.handle,
        pName="main",
        pSpecializationInfo=specialisation,
    )


def _vertex_input(spec: PipelineSpec) -> Any:
    by_vertex, by_instance = lib.VK_VERTEX_INPUT_RATE_VERTEX, lib.VK_VERTEX_INPUT_RATE_INSTANCE
    return _state(
        "VertexInput",
        vertexBindingDescriptionCount=len(spec.strides),
        pVertexBindingDescriptions=[
            (index, stride, by_instance if index else by_vertex) for index, stride in enumerate(spec.strides)
        ],
        vertexAttributeDescriptionCount=len(spec.attributes),
        pVertexAttributeDescriptions=list(spec.attributes),
    )


def _blending(blend: Blend) -> dict[str, int]:
    names = "srcColorBlendFactor", "dstColorBlendFactor", "srcAlphaBlendFactor", "dstAlphaBlendFactor"
    factors = dict(zip(names, _BLEND_FACTORS[blend], strict=True))
    return {"blendEnable": blend != Blend.NONE, "colorWriteMask": 0xF, **factors}
