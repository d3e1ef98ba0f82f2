"""What to install when part of Vulkan is missing."""

NO_LOADER = (
    "no Vulkan loader was found. On Debian or Ubuntu: apt install libvulkan1 mesa-vulkan-drivers; "
    "on Fedora: dnf install vulkan-loader mesa-vulkan-drivers; on Windows, update the graphics driver; "
    "on macOS, install the Vulkan SDK"
)
NO_DRIVER = (
    "no Vulkan device was found. Install your GPU's driver, or Mesa's, which also works with no GPU: "
    "apt install mesa-vulkan-drivers on Debian or Ubuntu, dnf install mesa-vulkan-drivers on Fedora"
)
NO_VALIDATION = (
    "validation was asked for, but the Khronos validation layer is not installed. "
    "On Debian or Ubuntu: apt install vulkan-validationlayers"
)
