"""The sources of questions. Each builds a `Suite`, and none scores one."""
