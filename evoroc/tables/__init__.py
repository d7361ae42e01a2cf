"""Files and frames in, a typed table out."""
