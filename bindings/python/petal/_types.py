"""The names of the types that arguments may have."""

import os
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = bytes | bytearray | memoryview

Value: TypeAlias = str | Buffer
Key: TypeAlias = Value | tuple[Value | int | float, ...]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Duration: TypeAlias = float | timedelta | None
Moment: TypeAlias = float | datetime | None
