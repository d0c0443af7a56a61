import numpy as np
import pytest

from graphaudit.errors import UsageError
from graphaudit.options import ParsedOptions


@pytest.mark.parametrize("wrap", [np.array, lambda value: np.array(value)[()]])
def test_numpy_scalars_are_their_values(wrap):
    plain = {"missing": 1, "bins": 2, "label_col": 3, "exact_ids": True, "label_type": "quantity"}
    plain |= {"offline": True, "engine": "duckdb", "memory_limit": 10**9}
    given = ParsedOptions.parse({key: wrap(value) for key, value in plain.items()})
    assert vars(given) == vars(ParsedOptions.parse(plain))


def test_an_array_of_missing_values_is_many():
    assert ParsedOptions.parse({"missing": np.array([1, 2])}).read_options.missing == ("1", "2")


@pytest.mark.parametrize(("key", "value"), [("master", 3), ("offline", "no")])
def test_a_value_of_the_wrong_type_is_refused(key, value):
    with pytest.raises(UsageError, match=f"{key} cannot be"):
        ParsedOptions.parse({key: value})
