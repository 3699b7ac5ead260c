"""What the translators of scenarios share."""

import ast

# A call on one of these is a plain call; on anything else it is a method call.
MODULES = {"isthmus", "lib", "other", "sqlite", "z"}
MODULES |= {"cairo", "curl", "libc", "libm", "sodium", "zstd"}


def is_module(node):
    if isinstance(node, ast.Attribute):
        return node.attr in ("unsafe", "types") and is_module(node.value)
    return isinstance(node, ast.Name) and node.id in MODULES


def parameters_of(function):
    return [each.arg for each in function.args.args]


def locals_of(function):
    assigned, outer, pending = set(), set(parameters_of(function)), [*function.body]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef(name) | ast.Name(name, ast.Store()):
                assigned.add(name)
            case ast.Nonlocal(names):
                outer.update(names)
            case _:
                pending.extend(ast.iter_child_nodes(node))
    return sorted(assigned - outer)


def is_partly_understood(node):
    """Whether a translator would take the node, but drop a part of it."""
    match node:
        case ast.Call(_, [_, *_], [_, *_]) | ast.Await(ast.Call(keywords=[_, *_])):
            return True
        case ast.arguments():
            return any([node.defaults, node.vararg, node.kwonlyargs, node.kwarg, node.posonlyargs])
        case ast.FormattedValue(_, conversion, specification):
            return conversion != -1 or specification is not None
    return False


def lay_out(statements, parts):
    """Keeps each statement on its line. `parts` gives one as text and lists of inner statements."""
    for node in ast.walk(ast.Module(statements, [])):
        if is_partly_understood(node):
            raise NotImplementedError(f"no translation keeps all of `{ast.unparse(node)}`")
    lines = [""]

    def write(block):
        for node in block:
            lines.extend([""] * (node.lineno - len(lines)))
            for part in parts(node):
                if isinstance(part, str):
                    lines[-1] += part + " "
                else:
                    write(part)
            lines[-1] += "; "

    write(statements)
    return "\n".join(lines)
