"""Stage 1: a file or a frame gives named columns, typed or text, in batches of rows."""
