"""The kinds of array that the stages hand on. Arrow and SciPy are imported only to check types."""

from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

if TYPE_CHECKING:
    pass

Array: TypeAlias = NDArray[Any]
Ids: TypeAlias = Any
Column: TypeAlias = Any
Matrix: TypeAlias = Any
