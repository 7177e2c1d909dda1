"""Taking a study from its plan to its report."""

# The notebooks take three parameters and no more, so these reach them through the environment.
SCHEDULER_VARIABLE = "SWAYBENCH_SCHEDULER"
WAIT_VARIABLE = "SWAYBENCH_WAIT_MINUTES"
ABANDON_VARIABLE = "SWAYBENCH_ABANDON"
PIPELINE_VARIABLE = "SWAYBENCH_PIPELINE"
