"""Tool definitions as each vendor writes them."""

from typing import Any

from .fields import Fields, objects, present, take, with_rest

SCHEMA_FIELDS = ("input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema")
# Where an Axflow message lists the tools on offer.
OFFER_FIELDS = ("tools", "functions")
_WRAPPERS = ("function", "custom", "toolSpec")
_GROUPS = ("function_declarations", "functionDeclarations")
_VENDOR_FIELDS = frozenset(SCHEMA_FIELDS + _WRAPPERS + _GROUPS)


def convert(tool: Fields) -> list[Any] | None:
    """The definitions that `tool` holds, one step nearer the target shape; None if it has that shape."""
    if _VENDOR_FIELDS.isdisjoint(tool):
        return None
    fields = present(tool)
    if (declarations := take(fields, list, *_GROUPS)) is not None:
        return [*declarations, fields] if fields else declarations
    if "name" not in fields and (function := take(fields, dict, *_WRAPPERS)) is not None:
        return [with_rest(with_rest(present({"type": fields.pop("type", None)}), function), fields)]
    if "parameters" not in fields and (schema := take(fields, dict, *SCHEMA_FIELDS)) is not None:
        # Bedrock and Vercel put one more object around the schema.
        is_wrapped = len(schema) == 1 and not schema.keys().isdisjoint(("json", "jsonSchema"))
        return [fields | {"parameters": next(iter(schema.values())) if is_wrapped else schema}]
    return None


def offered_in(messages: Any) -> list[Fields]:
    """The tools that messages say were on offer. Of two with one name, the later counts."""
    by_name: dict[str, Fields] = {}
    for message in objects(messages):
        for key in OFFER_FIELDS:
            for tool in objects(message.get(key)):
                flattened = objects(convert(tool)) or [tool]
                by_name |= {entry["name"]: entry for entry in flattened if type(entry.get("name")) is str}
    return list(by_name.values())
