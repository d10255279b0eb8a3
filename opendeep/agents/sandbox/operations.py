"""Reads from a program's syntax which operation gave an output, and from what. Parsing or copying is no operation."""

import ast
import copy
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opendeep.citations.rules.arithmetic import Computation, Kind

Reach = Callable[[ast.AST], Iterator[ast.AST]]

_OPERATORS: dict[type[ast.AST], Kind] = {
    ast.Sub: "difference",
    ast.Add: "sum",
    ast.Div: "ratio",
    ast.FloorDiv: "ratio",
    ast.Mult: "product",
}
_FUNCTIONS: dict[str, Kind] = {
    **dict.fromkeys(("sum", "fsum"), "sum"),
    **dict.fromkeys(("mean", "fmean"), "mean"),
    **dict.fromkeys(("len", "count", "Counter"), "count"),
    **dict.fromkeys(("max", "min", "sorted", "sort", "most_common"), "selection"),
    **dict.fromkeys(("median", "stdev", "sqrt", "pow", "log", "prod", "divmod", "weekday", "comb", "gcd"), "other"),
}
_MAX_INLINED = 60  # characters
_MAX_OPERATION = 200
_MAX_INPUTS = 60


@dataclass(frozen=True, slots=True)
class OperationReader:
    sources: Mapping[str, Sequence[ast.AST]]  # all that was ever put into each name
    tools: Collection[str]
    carried: Reach  # every expression whose value can end up in this one's, outermost first
    steering: Reach  # and those that only steer it

    def computation(self, output: ast.AST) -> Computation:
        """With no value yet."""
        if not (top := self._operation_in(output)):
            return Computation("")
        reads_results = any(callee(node) in self.tools for node in self.steering(top) if isinstance(node, ast.Call))
        kind = self._kind(top)
        counted = top.args if kind == "count" and isinstance(top, ast.Call) and not reads_results else []
        inputs = [written for node in (top, *counted) for written in self._literals(node, with_words=bool(counted))]
        operation = ast.unparse(_Inlining(self.sources).visit(copy.deepcopy(top)))[:_MAX_OPERATION]
        return Computation("", operation, kind, tuple(dict.fromkeys(inputs))[:_MAX_INPUTS], reads_results)

    def _operation_in(self, start: ast.AST) -> ast.AST | None:
        return next(filter(_is_operation, self.carried(start)), None)

    def _kind(self, node: ast.AST, depth: int = 0) -> Kind:
        if isinstance(node, ast.Call):
            return _FUNCTIONS[callee(node)]
        if isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant):
            return "count"
        if not isinstance(node, ast.BinOp | ast.AugAssign):
            return "other"
        kind = _OPERATORS.get(type(node.op), "other")
        inner = self._operation_in(node.left) if isinstance(node, ast.BinOp) and depth < 3 else None
        if inner and isinstance(node, ast.BinOp) and kind in ("ratio", "product"):
            scaled = self._kind(inner, depth + 1)
            divisor = node.right.value if isinstance(node.right, ast.Constant) else None
            is_count = isinstance(node.right, ast.Call) or (isinstance(divisor, int) and divisor < 50)
            if scaled == "sum" and kind == "ratio" and is_count:
                return "mean"
            if divisor is not None and scaled != "selection":  # days to years, or a share to per cent
                return scaled
        return kind

    def _literals(self, start: ast.AST, *, with_words: bool) -> Iterator[str]:
        within_dates: set[ast.AST] = set()
        for node in self.carried(start):
            if isinstance(node, ast.Call) and callee(node) in ("date", "datetime") and len(node.args) >= 3:
                if all(isinstance(part, ast.Constant) for part in node.args):
                    within_dates.update(node.args)
                    yield "-".join(ast.unparse(part).zfill(2) for part in node.args[:3])
            elif isinstance(node, ast.Constant) and node not in within_dates:
                is_figure = isinstance(node.value, str) and re.fullmatch(r"[\w ,.$€£/-]*\d[\w ,.%/-]*", node.value)
                is_name = isinstance(node.value, str) and node.value.isidentifier()  # a key such as "year_2020"
                if type(node.value) in (int, float) or (is_figure and not is_name) or (with_words and node.value):
                    yield str(node.value)


def callee(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def _is_operation(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp | ast.AugAssign):
        operands = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.value,)
        return not any(map(_is_text_or_list, operands))
    return isinstance(node, ast.Call) and callee(node) in _FUNCTIONS


def _is_text_or_list(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text_or_list(node.left) or _is_text_or_list(node.right)
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return (
        is_text or isinstance(node, ast.JoinedStr | ast.List) or (isinstance(node, ast.Call) and callee(node) == "str")
    )


class _Inlining(ast.NodeTransformer):
    """Writes `1932 - 1895` for `bridge - tower`, so that a reader can find the figures in the quotes."""

    def __init__(self, sources: Mapping[str, Sequence[ast.AST]]) -> None:
        self._sources = sources

    def visit_Name(self, node: ast.Name) -> ast.AST:
        values = {ast.unparse(value): value for value in self._sources.get(node.id, ())}
        if len(values) != 1 or not isinstance(node.ctx, ast.Load):
            return node
        [(written, value)] = values.items()
        is_plain = isinstance(value, ast.Constant | ast.BinOp | ast.Call) and len(written) <= _MAX_INLINED
        others = {name: own for name, own in self._sources.items() if name != node.id}
        return _Inlining(others).visit(copy.deepcopy(value)) if is_plain else node
