"""Tells the values that the interpreter worked out from those that the model only wrote down or guessed.

An output counts as computed if an operation made it, less any word or number that reached it from a literal:
`print(1950 + 37)` gives 1987, while `year = 1987; print(year + 0)` gives nothing.
"""

import ast
import builtins
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from opendeep.agents.sandbox.monty import NOTE, SHOW
from opendeep.agents.sandbox.operations import OperationReader, callee
from opendeep.citations.rules.arithmetic import Computation

_OUTPUTS = frozenset({"print", "final_answer", SHOW})
_CONVERSIONS = frozenset(
    {"str", "repr", "format", "int", "float", "list", "tuple", "dict", "get", "strip", "join"}
    | {"Decimal", "date", "datetime", "strptime", "strftime", "isoformat", "fromisoformat"}
)
_OPAQUE = frozenset({"eval", "exec", "locals"})  # they move values in ways that the syntax does not show
_TOKEN = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+")
_CITATION = re.compile(r"\[\d+(?:, ?\d+)*\]")
_COUNTING = frozenset({0.0, 1.0})  # every counter is written with them


class Provenance:
    """Follows the programs of one sandbox. Order is ignored: a name stands for all that was ever put into it."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._sources: defaultdict[str, list[ast.AST]] = defaultdict(list)
        self._outputs: list[ast.AST] = []
        self._guessed: set[str] = set()  # names that an emulated value may have reached
        self._opaque = False

    def instrument(self, written: ast.Module, copy: ast.Module) -> None:
        """Learn from a program, and change its copy so that it notes each value that it puts out."""
        for node in ast.walk(written):
            for name, source in _flows(node):
                self._sources[name].append(source)
        self._opaque |= bool(_OPAQUE & _names(written))
        _Noting(self._outputs, dict(zip(ast.walk(copy), ast.walk(written), strict=True))).visit(copy)

    def computed(self, written: ast.Module, notes: Iterable[tuple[int, str]], *, emulated: bool) -> list[Computation]:
        """What a finished program computed. Nothing, if an emulated value could have steered it."""
        names = _names(written)
        if emulated or self._opaque or names & self._guessed:
            self._guessed |= {name for name in names if name in self._sources}
            self._guessed |= self._aliases(self._guessed)
            return []
        notes = [(tag, text) for tag, text in notes if "\n" not in text]  # only a page's text comes in several lines
        reach = partial(self._reach, steering=False), partial(self._reach, steering=True)
        reader, times = OperationReader(self._sources, self._tools, *reach), Counter(tag for tag, _ in notes)
        by_tag = {tag: reader.computation(self._outputs[tag]) for tag in times}
        found, label = [], ""
        for tag, text in notes:
            computation = by_tag[tag]
            # What `max` picks is one of its inputs, so no literal is taken out of it.
            value = text if computation.kind == "selection" else self._derived_part(self._outputs[tag], text)
            if _TOKEN.search(value):
                found.append(replace(computation, value=value, label=label if times[tag] > 1 else ""))
            label = label if computation.operation else text
        return list(dict.fromkeys(found))

    def _aliases(self, names: Collection[str]) -> set[str]:
        """Names that are made from these: a function that reads one, or another name for the same list."""
        return {
            name
            for name in list(self._sources)
            if any(
                isinstance(node, ast.Name) and node.id in names for node in self._reach(ast.Name(name), steering=True)
            )
        }

    def _derived_part(self, output: ast.AST, text: str) -> str:
        if not any(self._derives(node) for node in self._reach(output, steering=True)):
            return ""
        literals = {
            _token_key(token)
            for node in self._reach(output, steering=False)
            if isinstance(node, ast.Constant) and not isinstance(node.value, bool)
            for token in _TOKEN.findall(_CITATION.sub("", str(node.value)))
        } - _COUNTING
        return _TOKEN.sub(lambda token: "" if _token_key(token[0]) in literals else token[0], _CITATION.sub("", text))

    def _derives(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            return callee(node) not in _CONVERSIONS and callee(node) not in self._tools
        return isinstance(node, ast.BinOp | ast.AugAssign | ast.Compare) or bool(getattr(node, "ifs", None))

    def _reach(self, start: ast.AST, *, steering: bool) -> Iterator[ast.AST]:
        """Every expression whose value can end up in this one's. With `steering`, also those that only steer it."""
        waiting, seen = deque([start]), set()
        while waiting:
            node = waiting.popleft()
            yield node
            if not isinstance(node, ast.Name):
                waiting.extend(ast.iter_child_nodes(node) if steering else self._carried(node))
            elif node.id not in seen:
                seen.add(node.id)
                waiting.extend(self._sources.get(node.id, ()))

    def _carried(self, node: ast.AST) -> Iterable[ast.AST]:
        match node:
            case ast.Compare() | ast.keyword(arg="key"):
                return ()
            case ast.Call() if callee(node) == "len" or callee(node) in self._tools:
                return ()
            case ast.Call() if callee(node) == "round":
                return node.args[:1]
            case ast.Subscript() | ast.FormattedValue():
                return (node.value,)
            case ast.IfExp():
                return node.body, node.orelse
            case ast.comprehension():
                return ()  # its items arrive through the name of its target
        return ast.iter_child_nodes(node)


class _Noting(ast.NodeTransformer):
    """Wraps each argument of an output, and each field of an f-string, in a call that notes its value."""

    def __init__(self, outputs: list[ast.AST], originals: dict[ast.AST, ast.AST]) -> None:
        self._outputs = outputs
        self._originals = originals

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not (isinstance(node.func, ast.Name) and node.func.id in _OUTPUTS):
            return self.generic_visit(node)
        node.args = [self._argument(argument) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = self._argument(keyword.value)
        return node

    def _argument(self, node: ast.expr) -> ast.expr:
        visited: ast.expr = self.visit(node)
        return visited if isinstance(node, ast.JoinedStr | ast.Starred) else self._noted(visited, node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """As a join, since Python 3.11 cannot write out every f-string that has calls inside."""
        parts = [self._field(part) if isinstance(part, ast.FormattedValue) else part for part in node.values]
        return ast.Call(ast.Attribute(ast.Constant(""), "join"), [ast.List(parts)], [])

    def _field(self, node: ast.FormattedValue) -> ast.expr:
        value = self.visit(node.value)
        if node.conversion != -1:
            value = ast.Call(ast.Name("str" if node.conversion == ord("s") else "repr"), [value], [])
        spec = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        return self._noted(ast.Call(ast.Name("format"), [value, spec], []), node)

    def _noted(self, value: ast.expr, source: ast.AST) -> ast.expr:
        self._outputs.append(self._originals[source])
        return ast.Call(ast.Name(NOTE), [ast.Constant(len(self._outputs) - 1), value], [])


def _flows(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that this node puts something into, each with what it puts there."""
    match node:
        case ast.Assign(targets=targets, value=value):
            yield from (flow for target in targets for flow in _assigned(target, value))
        case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target=target, value=value):
            yield from _assigned(target, value)
        case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
            yield from _assigned(target, value)
        case ast.AugAssign(target=target):
            yield from _assigned(target, node)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=receiver)) as call):  # such as `names.append(name)`
            yield from _assigned(receiver, call)
        case ast.Call(func=ast.Name(id=function)) if not hasattr(builtins, function):
            yield from ((f"{function}()", argument) for argument in (*node.args, *node.keywords))
        case ast.FunctionDef(name=function) | ast.ClassDef(name=function):
            yield function, node
            yield from ((arg.arg, ast.Name(f"{function}()")) for arg in ast.walk(node) if isinstance(arg, ast.arg))


def _assigned(target: ast.expr, value: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match target:
        case ast.Name(id=name):
            yield name, value
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            yield from (flow for part in parts for flow in _assigned(part, value))
        case ast.Subscript(value=whole, slice=key):
            yield from (*_assigned(whole, value), *_assigned(whole, key))
        case ast.Attribute(value=whole) | ast.Starred(value=whole):
            yield from _assigned(whole, value)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _token_key(token: str) -> float | str:
    try:
        return float(token.replace(",", "")) if token[0].isdigit() else token.casefold()
    except ValueError:
        return token
