"""What MLX documents for several families of ops."""

from tensorfuzz.backends.binding import Accepts
from tensorfuzz.model.arguments import BAD_INDEX

INDEXING = "MLX documentation, Indexing Arrays, Differences from NumPy"
DATA_TYPES = "MLX documentation, Data Types"
UNCHECKED = Accepts("Indexing out of bounds is undefined behaviour.", BAD_INDEX, source=INDEXING)
