"""A Griffe extension that prepares vsgpy's classes and docstrings for the API reference."""

import ast
import html
import re
import tomllib
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import griffe

INTERNAL = tomllib.loads(Path(__file__).with_name("internal.toml").read_text("utf-8"))
ARGUMENT = re.compile(r"^(\w+(?:, \w+)*): ", re.M)
FOR_OURSELVES = re.compile(r"\b(For|Called by) the (pipeline|schedule|graph|draw)\b")
MANUAL_PAGE = re.compile(r"\bdocs/([\w-]+\.md)")


def as_markdown(docstring):
    """A paragraph that starts with `name: text` becomes a list, and `docs/page.md` a link."""

    def item(match):
        return "- " + ", ".join(f"**`{name}`**" for name in match[1].split(", ")) + ": "

    paragraphs = [
        ARGUMENT.sub(item, each) if ARGUMENT.match(each) else each for each in docstring.split("\n\n")
    ]
    return MANUAL_PAGE.sub(r"[\1](../\1)", "\n\n".join(paragraphs))


class Reference(griffe.Extension):
    def on_class_members(self, *, node, cls, **kwargs):
        """Add the attributes that Griffe misses: those of `a, b = ...` and `self.a, self.b = ...`."""
        constructors = [each for each in node.body if getattr(each, "name", None) == "__init__"]
        assignments = [each for each in node.body if isinstance(each, ast.Assign)]
        stored = [each for part in assignments for target in part.targets for each in ast.walk(target)]
        stored += [
            each for part in constructors for each in ast.walk(part) if isinstance(each, ast.Attribute)
        ]
        for each in stored:
            match each:
                case ast.Name(name) | ast.Attribute(ast.Name("self"), name, ast.Store()):
                    if name not in cls.members:
                        cls.set_member(name, griffe.Attribute(name))

    def on_package(self, *, pkg, **kwargs):
        objects = list(_all_below(pkg))
        for each in objects:
            if each.is_attribute and not each.docstring:
                _take_comment(each)
            if each.is_function:
                for parameter in each.parameters:
                    parameter.annotation = _spelled_out(parameter.annotation, pkg)
                    parameter.default = _spelled_out(parameter.default, pkg)
            if each.docstring:
                each.docstring.value = as_markdown(each.docstring.value)
        classes = [each for each in objects if each.is_class]
        shown = [
            (cls, _members_for_users(cls), _bases_for_users(cls)) for cls in classes
        ]  # before any changes
        for cls, members, bases in shown:
            _describe(cls, members)
            cls.bases = bases
            cls.members = {
                name: member if member.parent is cls else griffe.Alias(name, member, parent=cls)
                for name, member in members.items()
                if member.is_function
            }
        for name in pkg.exports:  # Griffe takes `vsgpy.show` for the module that has that function
            if (member := pkg[str(name)]).is_module:
                pkg.set_member(member.name, griffe.Alias(member.name, member.target[member.name]))


def _all_below(parent):
    for member in parent.members.values():
        if not member.is_alias:
            yield member
            yield from _all_below(member)


def _take_comment(attribute):
    """The comment at the end of an attribute's line describes it, unless its class's docstring does."""
    if attribute.parent.docstring and f"**`{attribute.name}`**" in attribute.parent.docstring.value:
        return
    if attribute.lineno and (comment := re.search(r"  # (?!type:|noqa)(.*)", attribute.lines[-1])):
        attribute.docstring = griffe.Docstring(comment[1], parent=attribute)


def _spelled_out(expression, package):
    """With our type aliases and constants, which have no entries, replaced by what they stand for."""
    match expression:
        case griffe.ExprName() if expression.canonical_path.startswith(f"{package.name}."):
            with suppress(KeyError):  # it is a type parameter, or an argument
                target = package.modules_collection[expression.canonical_path]
                if target.is_attribute and target.value and not isinstance(target.value, griffe.ExprCall):
                    return _spelled_out(target.value, package)
        case griffe.ExprBinOp(left, operator, right):
            return griffe.ExprBinOp(_spelled_out(left, package), operator, _spelled_out(right, package))
    return expression


def _members_for_users(cls):
    """Its own, those of the bases that have no entry in the reference, and its constructor."""
    hidden = {name for each in (cls, *cls.mro()) for name in INTERNAL["members"].get(each.name, "").split()}
    members = {}
    for each in cls, *takewhile(lambda base: base.name in INTERNAL["bases"], cls.mro()):
        members |= {name: member for name, member in each.members.items() if name not in members}
    hidden |= {
        name
        for name, each in members.items()
        if each.docstring and FOR_OURSELVES.search(each.docstring.value)
    }
    special = {name: cls.all_members[name] for name in ("__init__", "__enter__") if name in cls.all_members}
    return special | {name: each for name, each in members.items() if name not in hidden and name[0] != "_"}


def _bases_for_users(cls):
    """A base that has no entry is replaced by its own bases."""
    internal = {
        base.name: _bases_for_users(base) for base in cls.resolved_bases if base.name in INTERNAL["bases"]
    }
    return [each for base in cls.bases for each in internal.get(base.canonical_name, [base])]


def _describe(cls, members):
    """Attributes, which include properties and each `Setting`, are listed in the class's own description."""
    paragraphs = [cls.docstring.value] if cls.docstring else []
    if "__enter__" in members:
        paragraphs.append("It can be used in a `with` statement.")
    arguments = {each.name for each in members["__init__"].parameters} if "__init__" in members else set()
    items, others = [], []
    for attribute in (member for member in members.values() if member.is_attribute):
        if attribute.docstring or (attribute.annotation and attribute.name not in arguments):
            items.append(_item(attribute))
        else:
            others.append(f"`{attribute.name}`")
    if items:
        paragraphs += ["**Attributes:**", "\n".join(items)]
    if others:
        paragraphs.append(f"**{'Other attributes' if items else 'Attributes'}:** {', '.join(others)}")
    cls.docstring = griffe.Docstring("\n\n".join(paragraphs), parent=cls)


def _item(attribute):
    notes = []
    if isinstance(attribute.annotation, griffe.Expr):
        notes.append(f"<code>{''.join(map(_linked, attribute.annotation.iterate(flat=True)))}</code>")
    if "property" in attribute.labels and "writable" not in attribute.labels:
        notes.append("read-only")
    remark = f" ({', '.join(notes)})" if notes else ""
    text = ": " + attribute.docstring.value.replace("\n", "\n    ") if attribute.docstring else ""
    return f"- **`{attribute.name}`**{remark}{text}"


def _linked(part):
    if isinstance(part, griffe.ExprName):
        return f'<autoref identifier="{part.canonical_path}" optional>{part}</autoref>'
    return html.escape(str(part))
