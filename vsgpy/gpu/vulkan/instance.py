"""The VkInstance, with the validation layer on request."""

import logging
from collections.abc import Sequence
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.protocol import Surface
from vsgpy.gpu.remedies import NO_VALIDATION
from vsgpy.gpu.vulkan.api import NULL, check, create, ffi, lib, listing, struct, text

API_VERSION = 1 << 22 | 2 << 12  # 1.2
VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"
_PORTABILITY = "VK_KHR_portability_enumeration"  # without it the loader hides MoltenVK

_log = logging.getLogger("vsgpy.validation")


class Instance:
    def __init__(self, extensions: Sequence[str] = (), validation: bool = False) -> None:
        self.extensions = list(extensions)
        self._messenger = None
        options: dict[str, Any] = {}
        offered = listing(lib.vkEnumerateInstanceExtensionProperties, "VkExtensionProperties", NULL)
        if any(text(extension.extensionName) == _PORTABILITY for extension in offered):
            self.extensions.append(_PORTABILITY)
            options["flags"] = lib.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR
        if validation:
            if not has_validation_layer():
                raise DeviceError(NO_VALIDATION)
            self.extensions += ["VK_EXT_debug_utils", "VK_EXT_validation_features"]
            features = struct(
                "VkValidationFeaturesEXT",
                enabledValidationFeatureCount=1,
                pEnabledValidationFeatures=[lib.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT],
            )
            options |= {"enabledLayerCount": 1, "ppEnabledLayerNames": [VALIDATION_LAYER], "pNext": features}
        info = struct(
            "VkInstanceCreateInfo",
            pApplicationInfo=struct("VkApplicationInfo", pEngineName="vsgpy", apiVersion=API_VERSION),
            enabledExtensionCount=len(self.extensions),
            ppEnabledExtensionNames=self.extensions,
            **options,
        )
        handle = ffi.new("VkInstance*")
        check(lib.vkCreateInstance(info, NULL, handle), "starting")
        self.handle = handle[0]
        if validation:
            self._listen()

    def function(self, name: str) -> Any:
        """An extension's function."""
        return ffi.cast(f"PFN_{name}", lib.vkGetInstanceProcAddr(self.handle, name.encode()))

    def create_surface(self, surface: Surface) -> Any:
        return ffi.cast("VkSurfaceKHR", surface.create_surface(int(ffi.cast("uintptr_t", self.handle))))

    def destroy_surface(self, handle: Any) -> None:
        self.function("vkDestroySurfaceKHR")(self.handle, handle, NULL)

    def destroy(self) -> None:
        if self._messenger is not None:
            self.function("vkDestroyDebugUtilsMessengerEXT")(self.handle, self._messenger, NULL)
        lib.vkDestroyInstance(self.handle, NULL)

    def _listen(self) -> None:
        self._callback = ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", _report)
        info = struct(
            "VkDebugUtilsMessengerCreateInfoEXT",
            messageSeverity=lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=lib.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT
            | lib.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
            pfnUserCallback=self._callback,
        )
        function = self.function("vkCreateDebugUtilsMessengerEXT")
        self._messenger = create(function, self.handle, info, "VkDebugUtilsMessengerEXT")


def has_validation_layer() -> bool:
    layers = listing(lib.vkEnumerateInstanceLayerProperties, "VkLayerProperties")
    return any(text(layer.layerName) == VALIDATION_LAYER for layer in layers)


def _report(severity: int, kind: int, data: Any, user_data: Any) -> int:
    is_error = severity & lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
    _log.log(logging.ERROR if is_error else logging.WARNING, "%s", text(data.pMessage))
    return 0
