"""The shape of summary.json. docs/reference/run-folder.md describes each field."""

from typing import Any, Literal, NotRequired, TypedDict

from evoroc.evaluation.trade import Trade

BASELINE = "logistic regression"
CUSTOMERS = 1000  # budgets and money are for each so many

SetOn = Literal["held-out", "training", "all"]  # the rows that set a threshold


class Headline(TypedDict):
    text: str
    tone: Literal["good", "unsure", "bad", "useless"]


class Block(TypedDict):
    """One model on one set of rows."""

    rows: int
    positives: int
    ca_at_cr: float | None
    cr_at_ca: float | None
    ca: float
    cr: float
    flagged: float
    met: bool
    precision: float
    chance: float  # the CA of as many flags with no model
    beats_chance: NotRequired[bool]
    ties_split: NotRequired["Block"]  # where any model has ties: at the target, as a list
    auc: NotRequired[float]
    gini: NotRequired[float]
    ks: NotRequired[float]
    intervals: NotRequired[dict[str, list[float]]]
    set_here: NotRequired[str]
    verdict: NotRequired[str]
    headline: NotRequired[Headline]


class Blocks(TypedDict):
    threshold: float
    train: Block | None
    holdout: Block | None


class Gain(TypedDict):
    estimate: float
    interval: list[float]
    finding: str


class Moved(TypedDict):
    """The rows that the model, its reference or both flag."""

    rows: int
    positives: int
    share: float
    precision: float


class ReferenceGain(Gain):
    name: str
    ties_split: bool
    model: Block
    rival: Block
    money: float | None  # gained for each 1,000 customers
    both: Moved
    newly_flagged: Moved
    no_longer_flagged: Moved


class Budget(TypedDict):
    """`customers`, `caught` and `money` are for each 1,000 customers."""

    contact: float
    ca: float
    precision: float
    lift: float
    customers: int
    caught: float
    money: float | None
    champion_ca: float | None


class Group(TypedDict):
    group: str
    rows: int
    positives: int | None  # None: the rows have no outcomes
    flagged: float | None
    ca: float | None
    cr: float | None
    intervals: dict[str, list[float]]


class ProtectedGroup(Group):
    favourable: float  # its share with that outcome
    judged: bool  # it counts in the ratio


class Proxy(TypedDict):
    column: str
    association: float


class Impact(TypedDict):
    column: str
    ratio: float | None
    interval: list[float] | None
    favourable: str
    floor: float | None
    limit: float  # 0.8, or a higher floor
    finding: str  # 'under' the limit, 'over' it, 'unclear' or 'not judged'
    groups: list[ProtectedGroup]
    too_small: list[str]
    proxies: list[Proxy]


class Band(TypedDict):
    """Rows of like probability, and their share of positives."""

    predicted: float
    observed: float
    interval: list[float]
    rows: int


class Period(TypedDict):
    """A figure is None where the period has no rows for it."""

    period: str
    rows: int
    positives: int | None
    flagged: float | None
    ca: float | None
    precision: float | None
    gini: float | None
    score_psi: float | None
    intervals: dict[str, list[float]]


class Promised(TypedDict):
    """The rates on the rows that set the threshold."""

    flagged: float
    precision: float | None
    ca: float
    cr: float


class Recommendation(TypedDict):
    action: Literal["keep", "move threshold", "retrain"]
    text: str
    threshold: float | None  # to move to, as `revise` takes it


class Groups(TypedDict):
    by: list[Group] | None
    by_column: str | None  # these two are of the last
    by_columns: dict[str, list[Group]]
    impact: list[Impact]


class Business(Groups):
    """What a run's summary and an evaluation both tell a manager."""

    opening: str
    budgets: list[Budget]
    champion: ReferenceGain | None
    calibration: list[Band]
    counted_by: dict[str, str]


class Evaluation(Block, Business):
    """For rows with no outcomes, each figure that needs them is None, and each list empty."""

    recommendation: NotRequired[Recommendation]
    promised: Promised
    periods: list[Period] | None
    against: ReferenceGain | None
    psi: dict[str, float]
    score_psi: float


class Recipe(TypedDict):
    """The options that differ from their defaults, and those that JSON cannot hold."""

    options: dict[str, Any]
    not_saved: list[str]


class Money(TypedDict):
    model: float
    baseline: float
    gain: float
    interval: list[float]
    random: float  # of as many contacts at random
    chance: float  # the same, but with values, of the most valuable
    best_contact: float  # the share whose contact is expected to pay
    best: float


class Guarantee(TypedDict):
    rate: str
    confidence: float
    cost_in: str
    cost: float
    covers: str
    ids_seen: NotRequired[float]


class Tried(TypedDict):
    """A kind of model on the inner folds. `behind` the best, in the band of rates that chooses."""

    model: str
    ca_at_cr: float | None
    cr_at_ca: float | None
    behind: float


class Search(TypedDict):
    evaluations: int
    stages: dict[str, dict[str, Any]]
    kept: float | None
    interrupted: bool
    resumed: bool
    notes: list[str]
    lengths: list[dict[str, Any]]
    models: list[Tried]


class Driver(TypedDict):
    column: str
    share: float
    raised_by: str


class CutOff(TypedDict):
    total: int
    flagged: float
    ca: float
    cr: float
    precision: float
    probability: float
    chosen: bool


class Described(TypedDict):
    """How a run's summary and a comparison's both begin."""

    data: str
    synthetic: bool
    rows: int
    positives: int
    label: str
    positive: str
    counted_by: dict[str, str]  # the column of the `weight` and of the `value`, if any
    settings: NotRequired[dict[str, Any]]


class Summary(Described, Blocks, Business):
    """It also has the `summary_field` of each kind of model."""

    threshold_set_on: SetOn | None  # None: the user gave it
    baseline: Blocks | None
    unsearched: Blocks | None
    gain: Gain | None
    search_gain: Gain | None
    money: Money | None
    verdict: str
    nearest_targets: list[dict[str, float]]
    guarantee: Guarantee | None
    search: Search | None
    columns: dict[str, str]
    drivers: list[Driver]
    formulas: list[str]
    chosen: str
    notes: list[str]
    warnings: list[str]
    headline: NotRequired[Headline]
    advice: NotRequired[str]
    recipe: NotRequired[Recipe]
    original: NotRequired[ReferenceGain]  # only after an edit of the model's table
    trade: NotRequired[Trade]  # only with a floor


class Compared(Described):
    folds: int
    methods: dict[str, dict[str, Any]]
    warnings: list[str]


def rate_of(block: Block | Period, name: str) -> float:
    """A rate whose name is only known at run time."""
    return dict[str, Any](block)[name]


def deciding_block(blocks: Blocks) -> Block:
    """That of the held-out rows, where there are any."""
    block = blocks["holdout"] or blocks["train"]
    assert block is not None
    return block
