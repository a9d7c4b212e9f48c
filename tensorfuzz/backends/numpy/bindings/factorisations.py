from tensorfuzz.backends.balancing import balancing
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import NO_BATCHES

_BALANCING = balancing("numpy.linalg.eig, Notes")

# NumPy gives real results where every eigenvalue is real, and adding 0j makes them complex.
BINDINGS = {
    "lstsq": bind("np.linalg.lstsq(x, y)[0]", NO_BATCHES.citing("numpy.linalg.lstsq, a")),
    "eig": bind("[part + 0j for part in np.linalg.eig(x)]", _BALANCING),
    "eigvals": bind("np.linalg.eigvals(x) + 0j", _BALANCING),
    "condition_number": bind("np.linalg.cond(x, ord)"),
}
