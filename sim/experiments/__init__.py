"""Many runs at once: `compare`, and `reproduce`, which makes the comparisons of a `study`.

`plan` validates every run, `workers` deals each as a `job` to a `local` or a `cluster` worker, and `folder` keeps
track of the results.
"""
