"""Parses a snippet so that its functions read the index variables from a scope."""

import dataclasses
import itertools
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from heat.engine import function

from heat_plugins.indexing import nodes
from heat_plugins.indexing.scope import IndexFailure, Scope
from nova_tags.model import heat_functions
from nova_tags.model.heat_functions import mentions

_TAKING_PLAIN_TEXT = ('Fn::Split', 'Fn::MemberListToMap')

N = TypeVar('N', bound=nodes.Node)
L = TypeVar('L', bound=nodes.Lookup)


def conditions_of(template: Any) -> Mapping[str, Any]:
    """The versions of HOT before 2016-10-14 have no such section."""
    return template.t.get(getattr(template, 'CONDITIONS', None)) or {}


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
        conditions = conditions_of(self.definition.t)
        return heat_functions.reads_index(
            snippet, self.variables, conditions, self._functions
        )

    def compile(self, snippet: Any) -> Any:
        if not isinstance(snippet, Mapping | list):
            if not (self.in_function and mentions(snippet, self.variables)):
                return snippet
            bare = self.in_condition and snippet in self.variables
            return self._substitution(
                nodes.IndexInCondition if bare else nodes.Substitution, snippet
            )
        if not (self.in_branch or self._varies(snippet)):
            template = self.definition.t
            parse = template.parse_condition if self.in_condition else template.parse
            return self._node(nodes.Invariant, '', parse(self.definition, snippet))
        if call := self._call(snippet):
            return self._with(in_function=True)._function(*call)
        parts = self._parts(snippet)
        keys = list(snippet) if isinstance(snippet, Mapping) else []
        if self.in_function and mentions(keys, self.variables):
            return self._substitution(nodes.KeySubstitution, parts)
        return parts

    def _varies(self, snippet: Any) -> bool:
        literally = self.in_function and mentions(snippet, self.variables)
        return literally or self.depends_on_index(snippet)

    def _parts(self, snippet: Any) -> Any:
        """Compile the parts of a list or a map, whose shape functions check."""
        if isinstance(snippet, Mapping) and not self._call(snippet):
            return {key: self.compile(value) for key, value in snippet.items()}
        if isinstance(snippet, list):
            return [self.compile(item) for item in snippet]
        return self.compile(snippet)

    def _function(self, name: str, args: Any) -> Any:
        is_list = isinstance(args, list) and len(args) > 0
        if name in heat_functions.IF and is_list:
            return self._if(name, args)
        if name in heat_functions.REPLACEMENTS:
            return self._replacing(name, args)
        target = args[0] if is_list and name in heat_functions.GET_ATTRIBUTE else args
        takes_resource = name in (
            *heat_functions.GET_RESOURCE,
            *heat_functions.GET_ATTRIBUTE,
        )
        if takes_resource and self._names_resources(name, target):
            raise IndexFailure(
                reason=f'The index cannot be part of the resource name "{target}": '
                f'Heat works out dependencies before members exist. Put those '
                f'resources in a group too, and use '
                f'get_attr: [GROUP, "resource.%index%"]'
            )
        if name == 'get_resource':
            return self.definition.t.parse(self.definition, {name: args})
        if name in heat_functions.GET_ATTRIBUTE and is_list:
            return self._lookup(nodes.Attribute, name, args)
        if name in heat_functions.GET_PARAMETER and mentions(args, self.variables):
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

    def _lookup(self, node_class: type[L], name: str, args: Any) -> L:
        node = self._node(node_class, name, self._parts(args))
        keys = reversed(args) if isinstance(args, list) else ()
        fixed = itertools.takewhile(lambda key: not self._varies(key), keys)
        node.optional = len(list(fixed))
        return node

    def _if(self, name: str, args: list[Any]) -> Any:
        conditions = conditions_of(self.definition.t)
        condition = heat_functions.inline_conditions(args[0], conditions)
        # Ellipsis is Heat's mark for a branch that is left out.
        if_true = args[1] if len(args) > 1 else ...
        if_false = args[2] if len(args) > 2 else ...
        branches = [if_true, if_false]
        if not mentions(condition, self.variables):
            # Heat takes the same branch for all, and never looks at the other.
            taken = self.definition.t.parse(self.definition, {name: [args[0], 0, 1]})
            return self.compile(branches[function.resolve(taken)])
        compiled = self._with(in_condition=True).compile(condition)
        in_branch = self._with(in_branch=True)
        return self._node(nodes.If, name, [compiled, *map(in_branch.compile, branches)])

    def _replacing(self, name: str, args: Any) -> Any:
        """Let placeholders see the text as they do on stock Heat, then fill it in."""
        keys_at, text_at = heat_functions.REPLACEMENTS[name]
        placeholders = args[keys_at] if isinstance(args[keys_at], Mapping) else {}
        compiled = self._parts(args)
        if shadowed := set(self.variables).intersection(placeholders):
            # The template uses the same word for a placeholder of its own.
            others = tuple(
                variable for variable in self.variables if variable not in shadowed
            )
            compiled[text_at] = self._with(variables=others).compile(args[text_at])
            compiled[keys_at] = self._parts(placeholders)
        elif mentions(list(placeholders), self.variables):
            compiled[text_at] = self._substitution(
                nodes.Substitution, compiled[text_at]
            )
        else:
            compiled[text_at] = self._with(in_function=False).compile(args[text_at])
        return self._substitution(
            nodes.Substitution, self._functions[name](self.definition, name, compiled)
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
        call = self._call(collection)
        if call and call.name in heat_functions.GET_PARAMETER:
            return f'The parameter "{heat_functions.first_argument(call.args)}"'
        return 'The list or map given to Fn::Select'

    @property
    def _functions(self) -> Mapping[str, Any]:
        template = self.definition.t
        return template.condition_functions if self.in_condition else template.functions

    def _call(self, snippet: Any) -> heat_functions.Call | None:
        return heat_functions.as_call(snippet, self._functions)

    def _with(self, **changes: Any) -> 'Compiler':
        return dataclasses.replace(self, **changes)

    def _node(self, node_class: type[N], name: str, args: Any) -> N:
        return node_class(self.scope, self.definition, name, args)

    def _substitution(
        self, node_class: type[nodes.Substitution], args: Any
    ) -> nodes.Substitution:
        node = self._node(node_class, '', args)
        node.variables = self.variables
        return node
