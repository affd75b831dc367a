"""The base of every schema, and the small types that protocols and rigs share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from trialrig.config.errors import unknown


def fault_at(key: str | tuple[str | int, ...], message: str) -> PydanticCustomError:
    """An error for a model validator to raise, so that the message points at the line of `key`."""
    path = (key,) if isinstance(key, str) else key
    return PydanticCustomError("fault_at", "{message}", {"message": message, "path": path})


class Schema(BaseModel):
    """Frozen settings that refuse unknown keys, infinities and NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_key(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise fault_at(key, unknown("key", key, cls.model_fields))
        return given


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


# A single name may stand where a list of them is expected.
Names = Annotated[list[str], BeforeValidator(_as_list)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
PositiveSeconds = Annotated[float, Field(gt=0, le=86_400)]
Probability = Annotated[float, Field(ge=0, le=1)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
MarkerCode = Annotated[int, Field(ge=1, le=255)]
