"""What a run can be told besides its steps."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gxdb.errors import GxdbError, unknown
from gxdb.miners import Validator
from gxdb.runner.syntax import parse


class Options(BaseModel):
    """The options of `gxdb run`, which are also the keywords of `Experiment.run`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    label: str = "class"
    case: str | None = None
    classes: tuple[str, ...] = ()
    ignore_split: bool = False
    merge: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    validator: Validator | None = Field(None, alias="validate")
    seed: int = Field(0, ge=0, lt=2**63)
    threads: int | None = Field(None, ge=1, le=1024)

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Options":
        """None stands for the default."""
        try:
            return cls(**{key: value for key, value in options.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise unknown(
                    "option", key, [field.alias or name for name, field in cls.model_fields.items()]
                ) from None
            raise GxdbError(f"The option {key} can't be {fault['input']!r}. {fault['msg']}.") from None

    @field_validator("classes", mode="before")
    @classmethod
    def _split(cls, classes: object) -> object:
        return classes.split("+") if isinstance(classes, str) else classes

    @field_validator("merge", "test", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> object:
        return [getattr(name, "name", name) for name in (names if isinstance(names, list | tuple) else [names])]

    @field_validator("validator", mode="before")
    @classmethod
    def _parse(cls, text: Any) -> Validator:
        match parse(text):
            case [Validator() as validator]:
                return validator
        raise GxdbError(f"{str(text)!r} is not one way to validate. Use loocv, kfold:k=10 or holdout:train=0.7.")
