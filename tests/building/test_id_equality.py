"""The scalar, Arrow and SQL forms of id equality agree with each other and with Decimal."""

import re
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from graphaudit.kernels import arrays, text
from graphaudit.model import ids as id_equality

COMMON_SPELLINGS = ("{}", "00{}", "{}.0", "{}.000")


def integers(seed):
    rng = np.random.default_rng(seed)
    return [0, 7, 70, 700, *(int(rng.integers(10**digits)) for digits in range(1, 15))]


def in_duckdb(expression, ids):
    with duckdb.connect() as connection:
        connection.register("ids", pa.table({"id": ids}))
        return [value for (value,) in connection.sql(f"SELECT {expression} FROM ids").fetchall()]


@pytest.mark.parametrize("seed", range(3))
def test_every_form_gives_a_common_spelling_its_value(seed):
    numbers = integers(seed)
    columns = [arrays.text_array(list(map(form.format, numbers))) for form in COMMON_SPELLINGS]
    for column in columns:
        assert id_equality.numeric_values(column).tolist() == numbers
    for column in (*columns, np.array(numbers)):
        assert id_equality.id_keys(column).tolist() == numbers
        assert id_equality.canonical_texts(column).tolist() == list(map(str, numbers))
    assert id_equality.id_keys(np.array(numbers, float)).tolist() == numbers
    assert [id_equality.canonical_label(float(n)) for n in numbers] == list(map(str, numbers))


def test_inference_knows_every_spelling_that_the_join_knows():
    values = {"-7.0": -7, "+7": 7, "7.": 7, "1e+05": 100_000, "7.000e+00": 7, "-0.0": 0, "00": 0}
    values |= {f"+{2**63 - 1}": 2**63 - 1, f"{1 - 2**63}.0": 1 - 2**63}
    texts, numbers = arrays.text_array(list(values)), list(values.values())
    assert id_equality.numeric_values(texts).tolist() == numbers
    assert id_equality.id_keys(texts).tolist() == numbers
    assert id_equality.canonical_texts(texts).tolist() == list(map(str, numbers))
    assert list(map(id_equality.canonical_label, values)) == list(map(str, numbers))


def test_inference_keeps_apart_what_the_join_keeps_apart():
    texts = ["12e3", "12000", str(2**63), str(2**63 + 1), "v1.0", "v1", "-", "--7"]
    keys = id_equality.id_keys(arrays.text_array(texts)).tolist()
    assert len(set(keys) - {id_equality.NO_ID}) == len(texts)
    assert id_equality.canonical_texts(pa.array([None, "07", "a"])).tolist() == [None, "7", "a"]


@pytest.mark.parametrize("seed", range(3))
def test_python_arrow_and_sql_agree_on_random_text(seed):
    rng = np.random.default_rng(seed)
    cells = ["".join(rng.choice(list("000177.e+-x"), rng.integers(1, 7))) for _ in range(3000)]
    texts = arrays.text_array(cells)
    expected = [re.fullmatch(id_equality.WHOLE_NUMBER, cell) is not None for cell in cells]
    sql = id_equality.SQL_IS_WHOLE_NUMBER.format(
        matches="regexp_matches", whole_number=f"'{id_equality.WHOLE_NUMBER}'"
    )
    assert 0 < sum(expected) < len(cells)
    assert text.matches(texts, id_equality.WHOLE_NUMBER).tolist() == expected
    assert in_duckdb(sql, texts) == expected

    whole = texts.filter(pa.array(expected))
    values = list(map(Decimal, whole.tolist()))
    assert id_equality.numeric_values(whole).tolist() == values
    assert list(map(Decimal, id_equality.canonical_texts(whole).tolist())) == values


def test_arrow_and_sql_agree_on_which_ids_are_plain_integers():
    texts = arrays.text_array(["7", "-7", "0", "007", "7.0", "+7", "0x7", "1e+05", "9" * 19, "a"])
    expected = [7, -7, 0, *[None] * 7]
    in_arrow = [id_equality.as_integers(texts[row : row + 1]) for row in range(len(texts))]
    assert [None if number is None else number[0] for number in in_arrow] == expected
    assert in_duckdb(id_equality.SQL_AS_INTEGER, texts) == expected


def test_a_fraction_is_no_id_and_long_integers_stay_distinct():
    keys = id_equality.id_keys(arrays.text_array(["7.5", str(2**53), str(2**53 + 1)]))
    assert keys.tolist() == [id_equality.NO_ID, 2**53, 2**53 + 1]
