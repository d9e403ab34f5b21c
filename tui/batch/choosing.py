from .comparing import compare
from .selecting import select

__all__ = ["compare", "select"]
