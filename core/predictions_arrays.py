"""NumPy arrays as dataclass fields that pydantic can write to JSON and read back."""

from base64 import b64decode, b64encode
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _encode(array: NDArray[Any]) -> tuple[str, tuple[int, ...], str]:
    return array.dtype.str, array.shape, b64encode(array.tobytes()).decode()


def _decode(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    dtype, shape, data = value
    return np.frombuffer(b64decode(data), dtype=dtype).reshape(shape)


_AS_JSON = GetPydanticSchema(
    lambda _type, _handler: core_schema.no_info_plain_validator_function(
        _decode, serialization=core_schema.plain_serializer_function_ser_schema(_encode)
    )
)

Floats = Annotated[NDArray[np.floating[Any]], _AS_JSON]
Integers = Annotated[NDArray[np.integer[Any]], _AS_JSON]
