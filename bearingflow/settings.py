"""Everything that changes a result: the schema of `params.yaml`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from bearingflow.data.selection import listed
from bearingflow.errors import BearingflowError, suggest


def _as_typed(value: Any) -> Any:
    """pydantic would take `true` for 1."""
    return str(value) if isinstance(value, bool) else value


Share = Annotated[float, Field(gt=0, lt=1)]
Values = dict[str, Annotated[list[Any], BeforeValidator(listed)]]
Shots = Annotated[NonNegativeInt | Literal["all"], BeforeValidator(_as_typed)]
SplitBy = Literal["auto", "specimen", "recording", "time"]


class Section(BaseModel):
    """Settings that refuse a misspelt name. An empty value means the default."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if cls.model_config.get("extra") != "allow":
            for name in given.keys() - cls.model_fields.keys():
                raise ValueError(f"no setting {name!r}. {suggest(str(name), cls.model_fields)}")
        return {name: value for name, value in given.items() if value is not None}

    @classmethod
    def parse(cls, given: Any, origin: str) -> Self:
        """Validate. An error names `origin`, the setting, what is allowed and what came."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid(error, origin) from None


def invalid(error: ValidationError, origin: str) -> BearingflowError:
    """pydantic's findings in plain lines, one for each setting."""
    allowed: dict[tuple[str, str], list[str]] = {}  # by the setting's name and what came
    for finding in error.errors():
        # A union reports each alternative, under a last part such as `literal['all']`.
        name = ".".join(p for p in map(str, finding["loc"]) if p.isidentifier() and p != "int")
        came = "" if finding["type"] == "value_error" else f", not {finding['input']!r}."
        text = finding["msg"].removeprefix("Value error, ").removeprefix("Input ")
        allowed.setdefault((name, came), []).append(text)
    lines = [(origin, name, " or ".join(texts) + came) for (name, came), texts in allowed.items()]
    return BearingflowError("\n".join(": ".join(filter(None, line)) for line in lines))


class DataSettings(Section):
    label: str = "label"
    healthy: str = "healthy"
    rate: Annotated[float, Field(gt=0)] | None = None
    encoding: str = "utf-8-sig"


class WindowSettings(Section):
    length: Annotated[int, Field(ge=64)] | None = None
    hop: PositiveInt | None = None
    count: PositiveInt | None = None

    @model_validator(mode="after")
    def _one_spacing(self) -> Self:
        if self.hop and self.count:
            raise ValueError("give hop or count, not both.")
        return self


class SplitSettings(Section):
    by: SplitBy = "auto"
    holdout: Share = 0.5
    validation: Share = 0.25


class TransferSettings(Section):
    shots: Shots = "all"


class ModelSettings(Section):
    """The method and its search. Any other key is a setting of the method, and is not searched."""

    model_config = ConfigDict(extra="allow")

    name: str = "auto"
    search: Literal["default", "none", "ga", "bayes", "random", "grid"] = "default"
    trials: PositiveInt | None = None

    @property
    def given(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Settings(Section):
    data: DataSettings = DataSettings()
    source: Values = Field(default_factory=dict)
    target: Values = Field(default_factory=dict)
    windows: WindowSettings = WindowSettings()
    split: SplitSettings = SplitSettings()
    transfer: TransferSettings = TransferSettings()
    model: ModelSettings = ModelSettings()
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
