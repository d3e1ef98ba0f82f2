"""The pipelines that one device holds."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from vsgpy.gpu.descriptors import ComputeSpec, PipelineSpec
from vsgpy.gpu.protocol import Device, Resource


class PipelineStore:
    """They are few, so each is kept until the last viewer on the device closes."""

    def __init__(self, device: Device) -> None:
        self._device, self._lock = device, threading.Lock()  # tasks may record on several threads
        self._by_spec: dict[PipelineSpec | ComputeSpec, Resource] = {}
        self._by_recipe: dict[tuple[Any, ...], Resource] = {}

    def get(self, spec: PipelineSpec | ComputeSpec) -> Resource:
        with self._lock:
            if (pipeline := self._by_spec.get(spec)) is None:
                pipeline = self._by_spec[spec] = self._device.create_pipeline(spec)
            return pipeline

    def described_by(self, describe: Callable[..., PipelineSpec], *arguments: Hashable) -> Resource:
        """`get(describe(*arguments))`, which is worked out only once."""
        if (pipeline := self._by_recipe.get(recipe := (describe, arguments))) is None:
            pipeline = self._by_recipe[recipe] = self.get(describe(*arguments))
        return pipeline

    def destroy(self) -> None:
        self._by_recipe = {}
        while self._by_spec:
            self._by_spec.popitem()[1].destroy()
