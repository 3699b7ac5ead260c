"""Translates a scenario, written in a small part of Python, into Lua.

Each statement stays on its line, so a Lua error points into the Python file. Subscripts count from
0, and `in` looks in text or among keys, never among a list's items. Conditions must be comparisons
or booleans, since Lua holds 0 and "" to be true. What is not understood raises.
"""

import ast

from ownership.translation import is_module, lay_out, locals_of, parameters_of

OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.LShift: "<<",
    ast.BitOr: "|",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "-",
}
COMPARISONS = {
    ast.Eq: "equal({}, {})",
    ast.NotEq: "not equal({}, {})",
    ast.Is: "rawequal({}, {})",
    ast.IsNot: "not rawequal({}, {})",
    ast.In: "contains({1}, {0})",
    ast.Lt: "{} < {}",
    ast.LtE: "{} <= {}",
    ast.Gt: "{} > {}",
    ast.GtE: "{} >= {}",
}


def literal(value):
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return '"' + "".join(f"\\{byte}" for byte in data) + '"'
    return "nil" if value is None else str(value).lower()


def listed(nodes):
    return ", ".join(map(expression, nodes))


def parameters(function):
    return ", ".join(parameters_of(function))


def call(node):
    fields = ", ".join(f"{each.arg} = {expression(each.value)}" for each in node.keywords)
    arguments = f"{{{fields}}}" if fields else listed(node.args)
    match node.func:
        case ast.Attribute(receiver, "append"):
            return f"table.insert({expression(receiver)}, {arguments})"
        case ast.Attribute(receiver, name) if not is_module(receiver):
            return f"{expression(receiver)}:{name}({arguments})"
    return f"{expression(node.func)}({arguments})"


def operands(left, right):
    """Compared with a tuple, all of a call's results count."""
    several = isinstance(right, ast.Tuple) and isinstance(left, ast.Call)
    return f"{{{expression(left)}}}" if several else expression(left), expression(right)


def expression(node):
    match node:
        case ast.Constant(value):
            return literal(value)
        case ast.Name(name):
            return name
        case ast.Attribute(owner, "closed"):
            return f"{expression(owner)}:closed()"
        case ast.Attribute(owner, name):
            return f"{expression(owner)}.{name}"
        case ast.Subscript(owner, key):
            return f"{expression(owner)}[from_zero({expression(key)})]"
        case ast.Call():
            return call(node)
        case ast.List(items) | ast.Tuple(items):
            return f"{{{listed(items)}}}"
        case ast.Dict([], []):
            return "{}"
        case ast.Lambda(body=body):
            return f"function({parameters(node)}) return {expression(body)} end"
        case ast.JoinedStr(parts):
            return "(" + " .. ".join(map(expression, parts)) + ")"
        case ast.FormattedValue(value):
            return f"tostring({expression(value)})"
        case ast.UnaryOp(operator, operand):
            return f"({OPERATORS[type(operator)]} {expression(operand)})"
        case ast.BinOp(left, operator, right):
            return f"({expression(left)} {OPERATORS[type(operator)]} {expression(right)})"
        case ast.BoolOp(operator, values):
            return "(" + f" {OPERATORS[type(operator)]} ".join(map(expression, values)) + ")"
        case ast.Compare(left, [operator], [right]):
            return "(" + COMPARISONS[type(operator)].format(*operands(left, right)) + ")"
    raise NotImplementedError(f"line {node.lineno}: no Lua for `{ast.unparse(node)}`")


def values(node):
    return listed(node.elts) if isinstance(node, ast.Tuple) else expression(node)


def parts(node):
    match node:
        case ast.FunctionDef(name, body=body):
            names = ", ".join(locals_of(node)) or "_"
            return f"{name} = function({parameters(node)}) local {names};", body, "end"
        case ast.Assign([target], value):
            return (f"{values(target)} = {values(value)}",)
        case ast.AugAssign(target, operator, value):
            return (f"{expression(target)} = {expression(ast.BinOp(target, operator, value))}",)
        case ast.Delete(targets):
            return (f"{listed(targets)} = nil",)
        case ast.Expr(ast.Constant()) | ast.Nonlocal() | ast.Pass():
            return ()
        case ast.Expr(ast.Call() as value):
            return (expression(value),)
        case ast.Return(value):
            return (f"do return {values(value) if value else ''} end",)
        case ast.Raise(value):
            return (f"error({expression(value)}, 0)",)
        case ast.Assert(ast.Compare(left, [ast.Eq()], [right]), None):
            return ("assert_equal({}, {})".format(*operands(left, right)),)
        case ast.Assert(condition, None):
            return (f"assert_equal({expression(condition)}, true)",)
        case ast.If(condition, body, otherwise):
            return f"if {expression(condition)} then", body, "else", otherwise, "end"
        case ast.While(condition, body, []):
            return f"while {expression(condition)} do", body, "end"
        case ast.For(target, ast.Call(ast.Name("range"), [count]), body, []):
            return f"for {expression(target)} = 0, {expression(count)} - 1 do", body, "end"
        case ast.For(target, items, body, []):
            return f"for _, {expression(target)} in ipairs({expression(items)}) do", body, "end"
        case ast.With([ast.withitem(ast.Call(ast.Name("raises"), wanted), target)], body):
            assignment = f"{expression(target)} = " if target else ""
            return f"{assignment}raises(function()", body, f"end, {listed(wanted)})"
        case ast.With([ast.withitem(handle, target)], body):
            assignment = f"{expression(target)} = closing;" if target else ""
            return f"do local closing <close> = {expression(handle)}; {assignment}", body, "end"
        case ast.With([first, *rest], body):
            return parts(ast.With([first], [ast.With(rest, body, lineno=node.lineno)]))
    raise NotImplementedError(f"line {node.lineno}: no Lua for `{ast.unparse(node)}`")


def translate(statements):
    return lay_out(statements, parts)
