"""The benchmark harness: questions, running, grading, statistics and reports."""
