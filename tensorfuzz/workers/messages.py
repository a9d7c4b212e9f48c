"""The cause of an exception. Imports only the standard library."""

import dis
import re

# Tracers put the stack of the traced code first. Its paths would make one cause look like many.
_PREFACES = (
    r"\A\s*(?:[Ii]n user code|In transformed code|In simulate execution):.*\n +[\w.]*Error: ",
    r"\A\s*Call \w+ error: .*?Origin Exception is:.*\n\s*[\w.]*Error: ",
    r"\AGraph execution error:.*\n +File [^\n]*\n",
    r"\A.*## Exception summary\s+(?:<class '[\w.]+'>: )?",
    r"\A.*?Load model from [^\n]*? failed:",
)
_PREFACE = re.compile("|".join(_PREFACES), re.DOTALL)
# OneFlow follows its message with the stack of its own C++ code.
_STACK = re.compile(r'\n\s*File "[^"]+\.(?:cpp|h)", line \d+.*', re.DOTALL)
# A v1 session follows its message with the stack that made the node.
_NODE_STACK = re.compile(r"\s+Original stack trace for .*", re.DOTALL)
# Where a package is installed differs between machines, and a corpus is shared.
_INSTALLATION = re.compile(r"/[^\s\"']*/(?:site|dist)-packages/")
# torch.compile wraps the cause in words that are the same for every cause.
_WRAPPED = re.compile(
    r"\A(?:CppCompileError: .*?\berror: (?P<compiler>[^\n]*)"
    r"|RuntimeError when making fake tensor call.*?\): got (?P<fake>[^\n]*)"
    r"|backend='\w+' raised:\s*(?P<backend>.*?)(?:\n\n|\Z)"
    r"|(?P<plain>.*?)\s*Set TORCHDYNAMO_VERBOSE)",
    re.DOTALL,
)
_FRAMEWORK = re.compile(
    r"(torch|triton|numpy|jax|mlx|tensorflow|keras|paddle|oneflow|tensorfuzz)\b"
)
# OpenVINO names each C++ layer that an error passes through, and ends with general advice.
_OPENVINO_FRAMING = re.compile(
    r"^(?:Exception from|Check '.*' failed at) src/\S+:\d+:\n(?=.)"
    r"|^FrontEnd API failed with \w+:\n|^Model wasn't fully converted\..*\n(?:Summary:\n)?-- "
    r"|^Exception happened during conversion of operation .*\n"
    # A node that is named for what it requires is a check, and says more than its error.
    r"|^While validating node (?!.*/requires_).*\n(?=.)"
    r"|^To facilitate the conversion of unsupported .*",
    re.MULTILINE,
)
# LiteRT's converter gives each error with a stack, the source there and a dump of the graph.
_MLIR_ERROR = re.compile(r"(?:\.py:\d+:\d+|<unknown>:0): error: (?:loc\(.*?\): )?(.+)")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def cause(message: str) -> str:
    plain = _INSTALLATION.sub("", _COLOURS.sub("", message))
    plain = _NODE_STACK.sub("", _OPENVINO_FRAMING.sub("", plain))
    while preface := _PREFACE.match(plain):
        plain = plain[preface.end() :]
    return _STACK.sub("", plain).strip() or plain


def converter_errors(message: str) -> str:
    """Only the errors of a message from LiteRT's converter, each once."""
    return " ".join(dict.fromkeys(_MLIR_ERROR.findall(message))) or message


def innermost(message: str) -> str:
    """For a program, whose exception alone tells its cause. An op's keeps its released wording."""
    match = _WRAPPED.match(message)
    return next(filter(None, match.groups()), "") if match else message


def is_deliberate(error: BaseException) -> bool:
    """True if it comes from a `raise` or an `assert` in code that is no framework's."""
    traceback = error.__traceback__
    while traceback is not None and traceback.tb_next is not None:
        traceback = traceback.tb_next
    if traceback is None or _FRAMEWORK.match(traceback.tb_frame.f_globals.get("__name__", "")):
        return False
    return dis.opname[traceback.tb_frame.f_code.co_code[traceback.tb_lasti]] == "RAISE_VARARGS"
