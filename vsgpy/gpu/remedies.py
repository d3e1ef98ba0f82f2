"""What to install when part of Vulkan is missing."""

NO_LOADER = (
    "no Vulkan loader was found. On Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers; "
    "on Fedora: dnf install vulkan-loader mesa-vulkan-drivers; on Windows, update the graphics driver; "
    "on macOS: brew install vulkan-loader molten-vk, or install the Vulkan SDK"
)
NO_DRIVER = (
    "no Vulkan device was found. Install your GPU's driver, or Mesa's, which also works with no GPU: "
    "apt install mesa-vulkan-drivers on Debian or Ubuntu, dnf install mesa-vulkan-drivers on Fedora"
)
NVIDIA_DRIVER = (
    "In a container, set NVIDIA_DRIVER_CAPABILITIES=graphics,compute,utility when starting it, and install "
    "libegl1 and libxext6 in it. Elsewhere, install NVIDIA's whole driver, not only its part for CUDA"
)
NO_VALIDATION = (
    "validation was asked for, but the Khronos validation layer is not installed. "
    "On Debian or Ubuntu: apt install vulkan-validationlayers"
)
