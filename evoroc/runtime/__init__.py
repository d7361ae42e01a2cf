"""Where work runs: threads, processes, a cluster, and the compiler's cache."""
