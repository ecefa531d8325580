"""Every family of parts, with the module that holds its manual and its grades.

A module is imported only when it is needed, since regrading a run can do without most of them.
"""

# The families that have files of their own in a row directory.
SPEC_FAMILIES = {
    "running.runs": ("runs", "scope", "empty_tables"),
    "running.question_fit": ("question_fit",),
    "joins.grade": ("join", "join_key", "cardinality", "dropped_rows"),
    "aggregates.grade": ("fan_out", "aggregation"),
    "values.grade": ("literal", "values_declared"),
    "model.default_filter": ("default_filter",),
    "model.metric": ("metric",),
    "answers.claims": ("predicates", "date_window"),
    "answers.expected": ("expected",),
    "answers.citation": ("citation",),
}

# The others. Each module is named for its family and holds one `Check`; parts come in this order.
CHECKS = (
    "model.key",
    "model.unique",
    # Dead logic.
    "logic.null_comparison",
    # Lost NULLs.
    "nulls.not_in",
    "nulls.outer_filter",
    "nulls.unmatched_default",
    # Types.
    "types.division",
    # Arbitrary answers.
    "arbitrary.limit_tie",
    # Sets, keys and arrays.
    # Windows.
    # Time.
    "time.date_bound",
    # Aggregates.
    # Joins.
)
