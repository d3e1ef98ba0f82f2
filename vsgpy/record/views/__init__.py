"""Many views in one call, side by side on a sheet.

They go through the same passes as any view. What differs is the host's work: their rows, cameras, lights, culling and
draw commands are all arrays, in a buffer that one recorded command buffer reads step after step.
"""
