from tensorfuzz.backends.binding import Lacks, bind

_NO_BFLOAT16 = Lacks(
    "a view as bfloat16", lambda a: a.dtype == "bfloat16", source="numpy.dtypes, DType classes"
)

BINDINGS = {"copy": bind("np.copy(x)"), "view_dtype": bind("x.view(dtype_of(dtype))", _NO_BFLOAT16)}
