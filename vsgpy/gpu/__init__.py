"""The device boundary: one protocol, implemented on Vulkan and by a mock."""
