"""Statistics of human ratings: means, tests, agreement, correlation and power."""
