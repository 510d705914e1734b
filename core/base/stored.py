"""The base of everything that goes into a journal."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Old journals must keep opening: a field may be added with a default, and never renamed or removed."""

    model_config = ConfigDict(frozen=True, defer_build=True)
