from typing import Any

from tensorfuzz.backends.binding import Convention, bind


def _from_the_real_part(astype: Any, x: Any, dtype: str) -> Any:
    return astype(x.real if dtype == "bool" else x, dtype)


# There is no type_promotion: TensorFlow mixes dtypes only after a switch for the whole process.
BINDINGS = {
    "astype": bind(
        "tf.cast(x, dtype_of(dtype))",
        Convention(
            "A cast from complex takes the real part.",
            _from_the_real_part,
            source="tf.cast, description",
        ),
    )
}
