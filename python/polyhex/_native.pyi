from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, final

VERSION: str

@final
class Library:
    def __init__(self, path: Path, alone: bool) -> None: ...

@final
class Function:
    """A compiled function. It takes arrays and numbers, by position or by name."""

    def __init__(self, description: Mapping[str, Any], code: Library | Callable[[bytes], bytes]) -> None: ...
    def __call__(self, *given: Any, **named: Any) -> Any: ...
    @property
    def packets(self) -> int | None:
        """The packets that this thread's last call executed on Hexagon, or None."""
