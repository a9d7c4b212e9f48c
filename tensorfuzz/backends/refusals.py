"""The exceptions that are a framework's way of saying no. Any other exception is a finding."""

from __future__ import annotations

import re

from tensorfuzz.model.outcome import Raised
from tensorfuzz_strategies.numerics import ALL


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.DOTALL)


# The types with which frameworks refuse a bad argument. OneFlow raises Exception itself.
_REJECTS_CALL = _any_of(
    r"^(Value|Type|Index|Axis|Runtime|Assertion|LinAlg|ZeroDivision|Overflow|Memory|)Error:",
    r"^(InvalidArgument|OutOfRange|FailedPrecondition|ResourceExhausted)Error:",
    r"^(_LinAlgError|JaxRuntimeError|Exception):",
    # TensorFlow passes on what oneDNN refuses, and JAX what its compiler does.
    r"^AbortedError:|^MLIRError: Invalid type",
)
_REJECTS_SCALAR = _any_of(
    r"^OverflowError:|without overflow|out of (range|bounds)|too (large|big)|cannot be promoted",
    r"would result in overflow|Cannot cast ufunc|Cannot convert .* to EagerTensor|cannot compute",
    # A scalar that has wrapped around may be a divisor of 0, or a negative power.
    r"ZeroDivisionError|Integer division by zero|negative integer powers",
    r"Unexpected error in binary operator",
    # Paddle leaves Python's OverflowError set.
    r"^SystemError: .*returned a result with an exception set",
)
_LACKS_SUPPORT = _any_of(
    r"^(NotImplemented|Unimplemented|UFuncType|DTypePromotion|TypePromotion)Error:",
    r"^AttributeError: (module '[\w.]+'|'\w*(Tensor|[Aa]rray)\w*' object) has no attribute",
    r"(?i:not (yet |currently |been )?(implemented|supported|defined for|allowed)|unsupported)",
    r"(?i:(only|not|n't|no longer) (currently )?(supports?|accepts?|works? on)|only applicable)",
    r"dtype of \w+ should be|Only inexact types are supported|must promote to float32",
    r"Does not yet support given type",
    r"only implemented (on|for)|Can only calculate|Check failed: IsIndexDataType",
    r"(?i:supported (only|for)|Only .* (dtypes? (is|are) allowed|is defined)|has no \w+\d$)",
    r"Cannot cast|cannot be cast|can't be cast|cannot be promoted|cannot compute",
    r"Cannot convert \S+ to EagerTensor of dtype",
    r"Cannot find the kernel|is not registered|does not have \S+ op registered",
    r"Could not find device",
    r"not in (the )?list of allowed values|doesn't have any grad op|gradient registry",
    r"(?i:(must|should)( all)? (be|have) .{0,60}"
    r"(tensor|array|type|one of|integer|float|real|complex))",
    r"(?i:(expect(ed|s)?|requires?) .{0,120}(tensor|array|type|float|double|int\d|bool|complex))",
    r"invalid combination of arguments|`is_test = True` CANNOT",
    r"^TypeError: .*unexpected keyword argument 'out'",
    # An argument that must be a tensor was a Python scalar.
    r"^AttributeError: '(float|int|bool)' object has no attribute '(shape|dtype|ndim)'",
)


def _text(raised: Raised) -> str:
    return f"{raised.exception}: {raised.message}"


def rejects_call(raised: Raised) -> bool:
    """True if this is a proper answer to a call that is invalid."""
    return raised.stage == "call" and bool(_REJECTS_CALL.match(_text(raised)))


def rejects_scalar(raised: Raised) -> bool:
    """True if it says that a Python scalar does not fit the dtype."""
    return raised.stage == "call" and bool(_REJECTS_SCALAR.search(_text(raised)))


def lacks_support(raised: Raised) -> bool:
    """True if it says that a function, a dtype or a derivative is not offered.

    The wording is loose, so this only counts for an op's simplest call.
    """
    return raised.declined or (
        raised.stage == "call" and bool(_LACKS_SUPPORT.search(_text(raised)))
    )


_VARIABLE = re.compile(
    rf"'[^']*'|\[[^\]]*\]|\{{.*\}}|-?\d[\d.e+-]*|\b(?:{'|'.join(ALL)}|float|double|half)\b"
)


def gist(raised: Raised) -> str:
    """An exception without its sizes and dtypes, so that one cause has one gist."""
    words = _VARIABLE.sub("", " ".join(raised.message.split())).split()
    return f"{raised.exception}: {' '.join(words[:8])}"[:100]
