"""A server's answer as text. Pure."""

import json

from mcp import types

from sayso import Result


def as_result(answer: types.CallToolResult) -> Result:
    text = "\n".join(map(_text, answer.content))
    if not text and answer.structured_content is not None:
        text = json.dumps(answer.structured_content, ensure_ascii=False)
    return Result(text, success=not answer.is_error)


def _text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"[{block.name}: {block.uri}]"
        case types.EmbeddedResource():
            return f"[{block.resource.uri} is left out: it is no text]"
        case _:
            return f"[{block.mime_type} is left out: it is no text]"
