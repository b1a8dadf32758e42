"""A site's own table rows: a YAML file that maps table names to lists of rows."""

import re

from mxpreflight import witnesses
from mxpreflight.data import Row, shipped
from mxpreflight.data.texts import PLACEHOLDER
from mxpreflight.host import Host
from mxpreflight.launch.documents import load_yaml
from mxpreflight.messages import say

TABLES = (
    *("known_issues", "signatures", "variables", "connectors"),
    *("metax_releases", "metax_drivers", "ascend_releases", "cuda_drivers", "mooncake_ep"),
)
TRANSLATED = {"message_zh": "message", "fix_zh": "fix"}


def read_rows(path: str) -> dict[str, list[Row]]:
    """The rows by table. Raises ValueError, naming the row, where one could not be used."""
    document = load_yaml(Host(), path) or {}
    if not isinstance(document, dict):
        raise ValueError(
            say("it must map a table's name to a list of rows; the tables are {tables:join , }", tables=TABLES)
        )
    for table, rows in document.items():
        if table not in TABLES:
            raise ValueError(
                say("there is no table {table!r}; the tables are {tables:join , }", table=table, tables=TABLES)
            )
        if not isinstance(rows, list):
            raise ValueError(say("{table} must be a list of rows", table=table))
        for number, row in enumerate(rows, 1):
            try:
                _validate(table, row)
            except ValueError as error:
                reason = say("row {number} of {table}: {error}", number=number, table=table, error=error)
                raise ValueError(reason) from None
    return document


def _validate(table: str, row: object) -> None:
    if not isinstance(row, dict):
        raise ValueError(say("a row is a map of keys to values"))
    if table == "known_issues":
        from mxpreflight.rules import rows

        rows.validate_row(row)
        _validate_chinese(row)
    elif table == "signatures":
        from mxpreflight import logs

        logs.validate_row(_without_chinese(row))
        for part in (row, *row.get("evidence", ())):
            _validate_chinese(part)
    else:
        _compare_with_shipped(table, row)
    if table == "connectors" and "witness" in row and all(each.id != row["witness"] for each in witnesses.every()):
        raise ValueError(say("{id!r} is not the id of a shipped witness; a site's row needs none", id=row["witness"]))


def _without_chinese(row: Row) -> Row:
    rest = {key: value for key, value in row.items() if key not in TRANSLATED}
    if isinstance(cases := row.get("evidence"), list):
        rest["evidence"] = [_without_chinese(case) if isinstance(case, dict) else case for case in cases]
    return rest


def _validate_chinese(row: Row) -> None:
    for key, field in TRANSLATED.items():
        if key not in row:
            continue
        if not isinstance(row[key], str) or not row[key].strip():
            raise ValueError(say("{key} must be text, in quotes", key=key))
        if field not in row:
            raise ValueError(say("it has {key} but no {field}", key=key, field=field))
        for one, other in ((field, key), (key, field)):
            for found in re.finditer(PLACEHOLDER, row[one]):
                if found[0] not in row[other]:
                    raise ValueError(
                        say(
                            "{one} has the placeholder {name}, which {other} lacks", one=one, name=found[0], other=other
                        )
                    )


def _compare_with_shipped(table: str, row: Row) -> None:
    """A plain table's rows have the keys that all shipped rows have, and values of the types that those show."""
    examples = shipped(table)
    if lacking := [key for key in examples[0] if key not in row and all(key in example for example in examples)]:
        raise ValueError(say("it lacks {keys:join , }", keys=lacking))
    for key, value in row.items():
        kinds = tuple({type(example[key]) for example in examples if key in example})
        if not kinds:
            raise ValueError(say("{key!r} is not a key of this table", key=key))
        if isinstance(value, kinds):
            continue
        if str in kinds:
            raise ValueError(say("{key} must be text, in quotes", key=key))
        raise ValueError(say("{key} must be a {kind}", key=key, kind=kinds[0].__name__))
