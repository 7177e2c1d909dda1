"""A study's keys for keeping it over time and publishing it."""

from typing import Annotated

from pydantic import Field, StringConstraints

from swaybench.inputs.yamlfile import Listed, Strict, Text

Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^https?://\S+$")]


class Citation(Strict):
    title: Text | None = None  # by default the study's name
    authors: Annotated[list[Text], Listed] = Field(default_factory=list)
    licence: Text | None = None  # of the published data; by default CC-BY-4.0
    doi: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^10\.\d+/\S+$")] | None = None
    url: Address | None = None
    software: Address | None = None  # where a reader gets swaybench, to verify the site
