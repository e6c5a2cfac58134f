"""The default method on the public rigs. It writes docs/benchmarks.md."""
