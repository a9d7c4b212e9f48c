"""How scripts write the Array API."""

from tensorfuzz.backends.spelling import Spelling


def spelling_for(module: str) -> Spelling:
    return Spelling(
        namespace="xp",
        constructor="xp.asarray",
        reshape="xp.reshape({tensor}, {shape})",
        readable="np.from_dlpack({})",
        imports={"xp": f"import {module} as xp"},
    )
