"""A Vulkan scene graph for Python."""
