"""Streaming: loading the pages that views want, and evicting others, inside a byte budget."""

from vsgpy.paging.pager import DatabasePager

__all__ = ["DatabasePager"]
