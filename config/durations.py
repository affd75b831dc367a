"""A duration in a protocol: a number of seconds, or a jitter to draw from."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from trialrig.config.schema import Schema, Seconds, fault_at


class Uniform(Schema):
    kind: Literal["uniform"] = "uniform"
    min_s: Seconds
    max_s: Seconds

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_s > self.max_s:
            raise fault_at("max_s", f"should be at least min_s ({self.min_s:g}), not {self.max_s:g}.")
        return self


class Exponential(Schema):
    """An exponential cut off at both ends. `mean_s` is the mean after the cut."""

    kind: Literal["exponential"] = "exponential"
    min_s: Seconds
    mean_s: Seconds
    max_s: Seconds

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        middle_s = (self.min_s + self.max_s) / 2
        if not self.min_s < self.mean_s < middle_s or math.isclose(self.mean_s, middle_s):
            raise fault_at(
                "mean_s",
                f"should lie above min_s ({self.min_s:g}) and below the middle of the range "
                f"({middle_s:g}), not {self.mean_s:g}.",
            )
        return self


class FromList(Schema):
    """Each value equally often: shuffled, or else repeated in the order given."""

    kind: Literal["list"] = "list"
    values_s: Annotated[list[Seconds], Field(min_length=1)]
    shuffle: bool = True


def _form(given: Any) -> str:
    kind = given.get("kind") if isinstance(given, dict) else getattr(given, "kind", "seconds")
    return f"<{kind}>"


Duration = Annotated[
    Annotated[Seconds, Tag("<seconds>")]
    | Annotated[Uniform, Tag("<uniform>")]
    | Annotated[Exponential, Tag("<exponential>")]
    | Annotated[FromList, Tag("<list>")],
    Discriminator(
        _form,
        custom_error_type="duration",
        custom_error_message="should be a number of seconds, or have kind: uniform, exponential or list.",
    ),
]
