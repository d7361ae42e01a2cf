"""Running a method toward the target: trials, restarts, inner folds and the guard."""
