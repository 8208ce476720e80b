"""From text to a tree. One grammar of expressions covers conditions and values; the compiler tells them apart."""

from functools import cache
from typing import Literal

from lark import Lark, Token, Tree, UnexpectedInput

from .errors import InvalidStatement

Node = Tree[Token]

_GRAMMAR = r"""
statement: LOWER arguments ["where" expression]
condition: expression

?expression: conjunction | conjunction ("or" conjunction)+ -> any_of
?conjunction: negation | negation ("and" negation)+ -> all_of
?negation: comparison | "not" comparison -> negated
?comparison: sum | sum COMPARATOR sum -> compare
?sum: product | sum SIGN product -> arithmetic
?product: signed | product FACTOR signed -> arithmetic
?signed: atom | SIGN atom -> sign
?atom: STRING -> string | INTEGER -> integer | FLOAT -> float | BYTES -> bytes
    | "true" -> true | "false" -> false | "nil" -> nil
    | UPPER -> symbol
    | UPPER arguments keys -> call
    | LOWER ("." LOWER)* keys -> path
    | "[" (expression ("," expression)*)? "]" -> list
    | "{" (member ","?)* "}" -> map
    | "(" expression ")"

member: STRING ":" expression
keys: ("[" expression "]")*
arguments: "(" (argument ("," argument)*)? ")"
argument: [NAME_AND_EQUALS] expression

NAME_AND_EQUALS.2: /[a-z]\w*\s*=(?![=>])/
COMPARATOR: /==|!=|>=|<=|>|</
SIGN: /[+-]/
FACTOR: /[*\/]/
BYTES.3: /0x[a-fA-F0-9]+/
FLOAT.2: /([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
INTEGER: /[0-9]+/
STRING: /"(\\.|[^\\"])*"/
UPPER: /[A-Z][A-Za-z0-9_]*/
LOWER: /[a-z][A-Za-z0-9_]*/
%ignore /\s+/
"""


@cache
def _parser() -> Lark:
    return Lark(
        _GRAMMAR, parser="lalr", lexer="basic", start=["statement", "condition"], propagate_positions=True
    )


def parse(text: str, kind: Literal["statement", "condition"]) -> Node:
    try:
        return _parser().parse(text, start=kind)
    except UnexpectedInput as error:
        if "=>" in text:
            raise InvalidStatement("lambdas are not supported", text.index("=>")) from None
        if getattr(getattr(error, "token", None), "type", "") == "$END":
            raise InvalidStatement(f"the {kind} ends too early", len(text)) from None
        raise InvalidStatement(f"this is not a valid {kind}", error.pos_in_stream) from None
