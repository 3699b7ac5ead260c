"""Memory behind a `Ptr`, which nothing vouches for: a wrong use here can crash.

An address is a `Ptr`, an integer, a handle, a struct or a buffer.
"""

from ._isthmus import address, bytes, pointer, read, string, view, write

__all__ = ["address", "bytes", "pointer", "read", "string", "view", "write"]
