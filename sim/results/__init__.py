"""Recording a run, and the files that hold results and policies. docs/results.md gives their format."""
