"""Each dtype's record agrees with NumPy, and is all that is needed to send and save its values."""

import numpy as np
import pytest

from tensorfuzz.corpus.tensors import decode, encode
from tensorfuzz.model.case import Tensor
from tensorfuzz.workers.wire import pack, unpack
from tensorfuzz_strategies import numerics
from tensorfuzz_strategies.recipes import Recipe

each_record = pytest.mark.parametrize("record", numerics.DTYPES.values(), ids=numerics.DTYPES)


def test_every_record_is_in_one_kind():
    assert sorted(sum(numerics.KINDS, ())) == sorted(numerics.DTYPES)
    assert sorted(numerics.ALL + numerics.FLOAT8) == sorted(numerics.DTYPES)


@each_record
def test_a_record_agrees_with_numpy(record):
    assert numerics.dtype_name(numerics.numpy_dtype(record.name)) == record.name
    assert 8 * numerics.numpy_dtype(numerics.real_dtype(record.name)).itemsize == record.bits
    assert (record.carrier is None) == hasattr(np.dtypes, _class_name(record.name))


def _class_name(dtype):
    return f"{dtype.capitalize().replace('Uint', 'UInt')}DType"


@each_record
def test_values_are_sent_and_saved_exactly(record):
    values = Recipe(distribution="exponents", specials=("max", "-0")).fill((40,), record.name)
    plain, sent = numerics.in_plain_numpy(values), unpack(pack(values, record.name))
    assert sent.dtype == plain.dtype == np.dtype(record.carrier or record.name)
    saved = decode(encode(Tensor(values), {}), None).values
    for copy in (plain, sent, saved):
        assert numerics.cast(copy, record.name).tobytes() == values.tobytes()
