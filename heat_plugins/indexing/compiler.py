"""Parses a snippet so that its functions read the index variables from a scope."""

import dataclasses
import itertools
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from heat.engine import function

from heat_plugins.indexing import nodes
from heat_plugins.indexing.scope import IndexFailure, Scope, mentions

_IF = ('if', 'Fn::If')
_ATTRIBUTE = ('get_attr', 'Fn::GetAtt')
_TAKING_PLAIN_TEXT = ('Fn::Split', 'Fn::MemberListToMap')
_BOOLEAN = ('not', 'and', 'or', 'Fn::Not', 'Fn::And', 'Fn::Or')
# Functions that replace placeholders: where these are, and where the text is.
_REPLACING: dict[str, tuple[Any, Any]] = {
    'str_replace': ('params', 'template'),
    'str_replace_strict': ('params', 'template'),
    'str_replace_vstrict': ('params', 'template'),
    'repeat': ('for_each', 'template'),
    'Fn::Replace': (0, 1),
}

N = TypeVar('N', bound=nodes.Node)
L = TypeVar('L', bound=nodes.Lookup)


def inline_conditions(template: Any, condition: Any) -> Any:
    """Put their definitions in place of the names in a condition."""
    named = template.t.get(template.CONDITIONS) or {}
    if isinstance(condition, str) and condition in named:
        return inline_conditions(template, named[condition])
    if isinstance(condition, list):
        return [inline_conditions(template, part) for part in condition]
    if isinstance(condition, Mapping):
        return {
            name: inline_conditions(template, args) if name in _BOOLEAN else args
            for name, args in condition.items()
        }
    return condition


@dataclasses.dataclass(frozen=True)
class Compiler:
    scope: Scope
    # Heat's StackDefinition.
    definition: Any
    variables: tuple[str, ...]
    # Outside functions the variable stays, for stock Heat's own substitution.
    in_function: bool = False
    in_condition: bool = False
    # In a branch that only some members take, Heat did not foresee any attribute.
    in_branch: bool = False

    def depends_on_index(self, snippet: Any) -> bool:
        """Tell whether any function in the snippet mentions a variable."""
        if call := self._call(snippet):
            name, args = call
            if name in _IF and isinstance(args, list) and args:
                args = [self._inlined(args[0]), *args[1:]]
            return mentions(args, self.variables) or self.depends_on_index(args)
        parts = snippet.values() if isinstance(snippet, Mapping) else snippet
        return isinstance(snippet, Mapping | list) and any(
            map(self.depends_on_index, parts)
        )

    def compile(self, snippet: Any) -> Any:
        if not isinstance(snippet, Mapping | list):
            if not (self.in_function and mentions(snippet, self.variables)):
                return snippet
            bare = self.in_condition and snippet in self.variables
            return self._filled(nodes.Comparable if bare else nodes.Filled, snippet)
        if not (self.in_branch or self._varies(snippet)):
            template = self.definition.t
            parse = template.parse_condition if self.in_condition else template.parse
            return self._node(nodes.Once, '', parse(self.definition, snippet))
        if call := self._call(snippet):
            return self._but(in_function=True)._function(*call)
        parts = self._parts(snippet)
        keys = list(snippet) if isinstance(snippet, Mapping) else []
        if self.in_function and mentions(keys, self.variables):
            return self._filled(nodes.FilledKeys, parts)
        return parts

    def _varies(self, snippet: Any) -> bool:
        literally = self.in_function and mentions(snippet, self.variables)
        return literally or self.depends_on_index(snippet)

    def _parts(self, snippet: Any) -> Any:
        """Compile the parts of a list or a map, whose shape functions check."""
        if isinstance(snippet, Mapping) and not self._call(snippet):
            return {key: self.compile(value) for key, value in snippet.items()}
        if isinstance(snippet, list):
            return [self.compile(each) for each in snippet]
        return self.compile(snippet)

    def _function(self, name: str, args: Any) -> Any:
        is_list = isinstance(args, list) and len(args) > 0
        if name in _IF and is_list:
            return self._choice(name, args)
        if name in _REPLACING:
            return self._replacing(name, args)
        target = args[0] if is_list and name in _ATTRIBUTE else args
        if name in ('get_resource', 'Ref', *_ATTRIBUTE) and self._names_resources(
            name, target
        ):
            raise IndexFailure(
                reason=f'The index cannot be part of the resource name "{target}": '
                f'Heat works out dependencies before members exist. Put those '
                f'resources in a group too, and use '
                f'get_attr: [GROUP, "resource.%index%"]'
            )
        if name == 'get_resource':
            return self.definition.t.parse(self.definition, {name: args})
        if name in _ATTRIBUTE and is_list:
            return self._lookup(nodes.Attribute, name, args)
        if name in ('get_param', 'Ref') and mentions(args, self.variables):
            parameter = self._lookup(nodes.Parameter, name, args)
            parameter.written = args
            return parameter
        stock = self._functions[name]
        if name == 'Fn::Select' and is_list and mentions(args[0], self.variables):
            # Where a template's version has dropped the function, this says so.
            stock(self.definition, name, args).validate()
            selection = self._node(nodes.Selection, name, self._parts(args))
            selection.stock, selection.collection_name = stock, self._describe(args[1])
            return selection
        if name in _TAKING_PLAIN_TEXT:
            call = self._node(nodes.Call, name, self._parts(args))
            call.stock = stock
            return call
        return stock(self.definition, name, self._parts(args))

    def _lookup(self, kind: type[L], name: str, args: Any) -> L:
        node = self._node(kind, name, self._parts(args))
        keys = reversed(args) if isinstance(args, list) else ()
        fixed = itertools.takewhile(lambda key: not self._varies(key), keys)
        node.optional = len(list(fixed))
        return node

    def _choice(self, name: str, args: list[Any]) -> Any:
        condition, *branches = [self._inlined(args[0]), *args[1:], ...][:3]
        if not mentions(condition, self.variables):
            # Heat takes the same branch for all, and never looks at the other.
            taken = self.definition.t.parse(self.definition, {name: [args[0], 0, 1]})
            return self.compile(branches[function.resolve(taken)])
        compiled = self._but(in_condition=True).compile(condition)
        in_branch = self._but(in_branch=True)
        return self._node(
            nodes.Choice, name, [compiled, *map(in_branch.compile, branches)]
        )

    def _inlined(self, condition: Any) -> Any:
        return inline_conditions(self.definition.t, condition)

    def _replacing(self, name: str, args: Any) -> Any:
        """Let placeholders see the text as they do on stock Heat, then fill it in."""
        keys_at, text_at = _REPLACING[name]
        placeholders = args[keys_at] if isinstance(args[keys_at], Mapping) else {}
        compiled = self._parts(args)
        if shadowed := set(self.variables).intersection(placeholders):
            # The template uses the same word for a placeholder of its own.
            others = tuple(each for each in self.variables if each not in shadowed)
            compiled[text_at] = self._but(variables=others).compile(args[text_at])
            compiled[keys_at] = self._parts(placeholders)
        elif mentions(list(placeholders), self.variables):
            compiled[text_at] = self._filled(nodes.Filled, compiled[text_at])
        else:
            compiled[text_at] = self._but(in_function=False).compile(args[text_at])
        return self._filled(
            nodes.Filled, self._functions[name](self.definition, name, compiled)
        )

    def _names_resources(self, function_name: str, target: Any) -> bool:
        if not mentions(target, self.variables):
            return False
        if isinstance(target, str) and target in self.definition:
            return False
        if function_name != 'Ref' or not isinstance(target, str):
            return function_name != 'Ref'
        pieces = re.split('|'.join(map(re.escape, self.variables)), target)
        pattern = re.compile('[0-9]+'.join(map(re.escape, pieces)))
        return any(map(pattern.fullmatch, self.definition.all_rsrc_names()))

    def _describe(self, collection: Any) -> str:
        name, args = self._call(collection) or ('', None)
        if name not in ('get_param', 'Ref'):
            return 'The list or map given to Fn::Select'
        return f'The parameter "{args[0] if isinstance(args, list) else args}"'

    @property
    def _functions(self) -> Mapping[str, Any]:
        template = self.definition.t
        return template.condition_functions if self.in_condition else template.functions

    def _call(self, snippet: Any) -> tuple[str, Any] | None:
        if isinstance(snippet, Mapping) and len(snippet) == 1:
            ((name, args),) = snippet.items()
            if name in self._functions:
                return name, args
        return None

    def _but(self, **changes: Any) -> 'Compiler':
        return dataclasses.replace(self, **changes)

    def _node(self, kind: type[N], name: str, args: Any) -> N:
        return kind(self.scope, self.definition, name, args)

    def _filled(self, kind: type[nodes.Filled], args: Any) -> nodes.Filled:
        node = self._node(kind, '', args)
        node.variables = self.variables
        return node
