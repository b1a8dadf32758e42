"""`typing.NamedTuple`, without compiling a constructor for each class: that costs a run three bare starts.

Type checkers see the real one, and tests/core/test_records.py holds this one to it.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    from operator import itemgetter

    class _Fields(type):
        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
            if bases == (tuple,) or NamedTuple in bases:  # a record's own subclass adds no field
                fields = tuple(body.get("__annotations__", ()))
                body["_field_defaults"] = {field: body[field] for field in fields if field in body}
                body |= {field: property(itemgetter(position)) for position, field in enumerate(fields)}
                body |= {"__slots__": (), "_fields": fields, "__match_args__": fields}
            return super().__new__(cls, name, bases, body)

    class NamedTuple(tuple, metaclass=_Fields):
        def __new__(cls, /, *values: Any, **named: Any) -> Any:
            try:
                rest = cls._fields[len(values) :]
                whole = (*values, *[named.pop(name) if name in named else cls._field_defaults[name] for name in rest])
            except KeyError as error:
                raise TypeError(f"{cls.__name__} needs a value for {error}") from None
            if named or len(whole) > len(cls._fields):
                raise TypeError(f"{cls.__name__} takes one value for each of {cls._fields}, and no more")
            return tuple.__new__(cls, whole)

        @classmethod
        def _make(cls, values: Any) -> Any:
            return cls(*values)

        def _replace(self, /, **named: Any) -> Any:
            changed = tuple.__new__(type(self), map(named.pop, self._fields, self))
            if named:
                raise ValueError(f"{type(self).__name__} has no {tuple(named)}")  # verbatim
            return changed

        __replace__ = _replace

        def _asdict(self) -> dict[str, Any]:
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self) -> tuple[Any, ...]:
            return tuple(self)

        def __repr__(self) -> str:
            return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"
