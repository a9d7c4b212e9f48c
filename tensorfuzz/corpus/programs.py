"""A program as JSON. Its names end up in source code, so they are held to a pattern."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec

from tensorfuzz.corpus.tensors import MAX_ELEMENTS, decode, encode
from tensorfuzz.model.case import Calling, Program, Ref, Statement, Tensor, leaves
from tensorfuzz_strategies.layouts import View

MAX_STATEMENTS = 64
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
_Variable = Annotated[str, msgspec.Meta(pattern=r"^[xvs][0-9]{1,4}\Z")]
_Side = Annotated[int, msgspec.Meta(ge=0, le=MAX_ELEMENTS)]
_Read = Callable[[str, int], bytes]


class _Ref(msgspec.Struct):
    ref: _Variable
    scale: _Side = 0
    count: _Side = 0


class _Statement(msgspec.Struct, omit_defaults=True):
    op: Name
    args: list[tuple[Name, Any]]
    form: Literal["function", "method", "operator", "inplace"] = "function"
    results: tuple[_Variable, ...] = ()
    unpacks: bool = False


class _View(msgspec.Struct):
    storage: _Side
    axes: tuple[_Side, ...]
    slices: tuple[tuple[_Side, _Side, _Side], ...]


class SavedProgram(msgspec.Struct, omit_defaults=True):
    inputs: list[tuple[_Variable, Any]]
    statements: Annotated[list[_Statement], msgspec.Meta(min_length=1, max_length=MAX_STATEMENTS)]
    outputs: Annotated[tuple[_Variable, ...], msgspec.Meta(min_length=1)]
    storages: list[Any] = []
    scalars: tuple[_Variable, ...] = ()
    earlier: Annotated[list[list[tuple[_Variable, Any]]], msgspec.Meta(max_length=8)] = []
    mapped: bool = False
    shared: tuple[_Variable, ...] = ()
    autocast: Literal["float16", "bfloat16"] | None = None
    opts_out: bool = False


def dump_program(program: Program, files: dict[str, bytes]) -> SavedProgram:
    storages = {id(t.storage): t.storage for t in program.inputs.values() if t.given}

    def tensor(one: Tensor) -> Any:
        if (view := one.given) is None:
            return encode(one, files)
        return _View(list(storages).index(id(view.storage)), view.axes, view.slices)

    statements = [
        _Statement(
            one.op,
            [(name, encode(value, files)) for name, value in one.args.items()],
            one.form,  # type: ignore[arg-type]
            one.results,
            one.unpacks,
        )
        for one in program.statements
    ]
    inputs, *earlier = (
        [(name, tensor(one)) for name, one in tensors.items()]
        for tensors in (program.inputs, *program.calling.earlier)
    )
    saved = [encode(Tensor(storage), files) for storage in storages.values()]
    calling: dict[str, Any] = vars(program.calling) | {"earlier": earlier}
    return SavedProgram(inputs, statements, program.outputs, saved, **calling)


def load_program(saved: SavedProgram, read: _Read) -> Program:
    """Raises ValueError. Whether its statements go together is for a walk through them to say."""
    storages = [_tensor(data, read).values for data in saved.storages]

    def tensor(data: Any) -> Tensor:
        if not (isinstance(data, dict) and "storage" in data):
            return _tensor(data, read)
        view = _converted(data, _View)
        try:
            storage = storages[view.storage]
            shape = storage.transpose(view.axes)[tuple(slice(*span) for span in view.slices)].shape
        except (IndexError, ValueError) as error:
            raise ValueError(f"a view does not fit its storage: {error}") from None
        return Tensor.viewing(View(storage, view.axes, view.slices, shape))

    inputs, *earlier = (
        {name: tensor(data) for name, data in pairs} for pairs in (saved.inputs, *saved.earlier)
    )
    if unknown := {*saved.scalars, *saved.shared} - inputs.keys():
        raise ValueError(f"{unknown.pop()!r} is not an input of the program")
    calling = Calling(
        saved.scalars, tuple(earlier), saved.mapped, saved.shared, saved.autocast, saved.opts_out
    )
    statements = tuple(_statement(one, read) for one in saved.statements)
    return Program(statements, inputs, saved.outputs, calling)


def _converted(data: Any, kind: type[Any]) -> Any:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"it is not a valid program: {error}") from None


def _tensor(data: Any, read: _Read) -> Tensor:
    if not isinstance(tensor := decode(data, read), Tensor):
        raise ValueError("an input of its program is not a tensor")
    return tensor


def _statement(saved: _Statement, read: _Read) -> Statement:
    def leaf(data: Any) -> Any:
        if isinstance(data, dict) and "ref" in data:
            ref = _converted(data, _Ref)
            return Ref(ref.ref, ref.scale, ref.count)
        return decode(data, read)

    def argument(data: Any) -> Any:
        is_list = isinstance(data, dict) and isinstance(data.get("list"), list)
        return list(map(leaf, data["list"])) if is_list else leaf(data)

    args = {name: argument(data) for name, data in saved.args}
    if leaves(args, Tensor):
        raise ValueError("a statement holds a tensor, where it must name one")
    return Statement(saved.op, args, saved.form, results=saved.results, unpacks=saved.unpacks)
