"""The base of all that users and their programs are given."""

from pydantic import BaseModel, ConfigDict


class Public(BaseModel):
    """Every time is in UTC."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)
