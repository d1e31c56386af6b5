"""Time and memory benchmarks, compared with R. See docs/performance.md."""
