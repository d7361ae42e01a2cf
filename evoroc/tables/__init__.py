"""Files and frames in, a typed table out. `examples.py` and `scoring.py` run the stages:

sources/ gives named columns, parsing/ makes cells of them, and a schema is inferred
(`inference.py`) or stored. By that schema `conversion.py` turns the cells into a `Table`,
and `warnings.py` says what was odd about them.
"""
