import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evoroc.models.formulas import genome as genes
from evoroc.models.formulas import kernel as formula_kernel
from evoroc.models.formulas.kernel import BINS, BLOCK, EDGE_ROWS, FLOOR, chi_squares
from evoroc.models.formulas.model import Formula
from evoroc.models.formulas.search import OPERATIONS, STEPS
from evoroc.tables.table import Table


def random_formulas(rng, count):
    genome = genes.Formulas(5, np.ones(4), OPERATIONS)
    formulas = genome.sample(count, rng)
    for _ in range(6):
        formulas = genome.mutate(genome.mate(formulas.copy(), formulas[::-1].copy(), rng), rng)
    return formulas


def plain_values(formula, inputs):
    stack = []
    for gene in formula[formula != genes.END]:
        if gene >= 0:
            stack.append(inputs[gene])
            continue
        b, a = stack.pop(), stack.pop()
        with np.errstate(all="ignore"):
            results = a + b, a - b, a * b, a / b, np.minimum(a, b), np.maximum(a, b)
        result = results[genes.ADD - gene]
        stack.append(np.where(np.isfinite(result), result, np.float32(np.nan)))
    [values] = stack
    return values


def plain_chi_square(values, residuals, noise):
    first = np.sort(values[:EDGE_ROWS][~np.isnan(values[:EDGE_ROWS])])
    below = first.searchsorted(first)
    edges = [first[below * BINS < k * len(first)].max(initial=-np.inf) for k in range(1, BINS)]
    known = ~np.isnan(values)
    bins = np.searchsorted(edges, values[known])
    effects, spreads = (np.bincount(bins, own[known]) for own in (residuals, noise))
    return (effects**2 / (spreads + FLOOR)).sum(), 1 - known.mean()


@given(st.integers(0, 999), st.sampled_from([3, EDGE_ROWS, BLOCK, 2 * BLOCK + 7]))
def test_the_kernel_agrees_with_plain_bins(seed, rows):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(4, rows)).astype(np.float32)
    inputs[1], inputs[2, rng.random(rows) < 0.2] = inputs[1].round(), np.nan
    residuals, noise = (rng.random((2, rows)) - [[0.4], [0]]).astype(np.float32)
    formulas = random_formulas(rng, 8)
    expected = [plain_chi_square(plain_values(f, inputs), residuals, noise) for f in formulas]
    found = chi_squares(inputs, residuals, noise, formulas)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-3)


@given(st.integers(0, 999))
def test_a_simplified_formula_has_the_same_values_when_stored(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(1, 2, (4, 20))
    table = Table({str(n): column for n, column in enumerate(inputs)}, 20)
    for formula in random_formulas(rng, 10):
        steps = genes.simplified(tuple(formula.tolist()))
        assert len(steps) <= np.count_nonzero(formula != genes.END)
        if len(steps) > 1:
            columns = [str(gene) for gene in steps if gene >= 0]
            stored = Formula.of(columns, [STEPS.get(gene, "column") for gene in steps], [])
            np.testing.assert_allclose(
                stored.values(table), plain_values(formula, inputs), atol=1e-7
            )


def test_reordered_and_cancelling_terms_simplify_alike():
    add, subtract = genes.ADD, genes.SUBTRACT
    assert genes.simplified((2, 0, add, 1, add)) == genes.simplified((1, 2, 0, add, add))
    assert genes.simplified((0, 1, add, 2, add, 1, subtract)) == (0, 2, add)
    assert genes.simplified((0, 0, genes.DIVIDE)) == ()


def test_the_kernel_and_the_genome_number_the_operations_alike():
    for name in ("END", "ADD", "SUBTRACT", "MULTIPLY", "DIVIDE", "LEAST", "GREATEST"):
        assert getattr(formula_kernel, name) == getattr(genes, name)
