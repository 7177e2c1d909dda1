"""A study's `drift` section."""

from swaybench.inputs.yamlfile import Strict, Text


class DriftSection(Strict):
    baseline: Text | None = None  # a run id; by default the previous finished run
