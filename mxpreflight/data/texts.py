"""The texts of table rows. Shipped rows are translated in the catalogue, and a site's may bring their own Chinese."""

from mxpreflight.data import Row
from mxpreflight.messages import Message, say

PLACEHOLDER = r"\{([-$a-z][\w.-]*)\}"


def row_text(row: Row, field: str) -> str:
    """A row's `message` or `fix`, with its placeholders still in it."""
    text, chinese = row[field].strip(), row.get(f"{field}_zh")
    if chinese is None:
        return say(text)
    return Message(text, lambda language: chinese.strip() if language == "zh" else text)
