"""Timings, each run as `python -m benchmarks.NAME`. docs/performance.md gives their method and figures."""
