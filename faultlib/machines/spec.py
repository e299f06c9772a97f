"""The base of every description that users write: frozen, strict, with plain error messages."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from faultlib.errors import InputError, suggest


class Spec(BaseModel):
    """A validated, immutable description. Keys are read in any letter case."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, content: Any) -> Any:
        if not isinstance(content, Mapping):
            return content
        content = cls._prepare({str(key).lower(): value for key, value in content.items()})
        for key in content:
            if key not in cls.model_fields:
                raise InputError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
        return content

    @classmethod
    def _prepare(cls, content: dict[str, Any]) -> dict[str, Any]:
        """A subclass's chance to complete what the user wrote."""
        return content

    @classmethod
    def parse(cls, content: Any, source: object) -> Self:
        """Validate `content`; a mistake becomes one `InputError` that names `source`."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "missing":
                cause = "this key is required. Add it."
            elif first["type"] != "value_error":
                cause += f", not {first['input']!r:.60}."
            raise InputError(": ".join(filter(None, [str(source), place, cause]))) from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with new values; a dotted key reaches into a part."""
        content = self.model_dump()
        for path, value in changes.items():
            *parents, key = path.split(".")
            part = content
            for parent in parents:
                part = part.setdefault(parent, {})
            part[key] = value
        return self.parse(content, type(self).__name__.lower())
