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
    "logic.contradiction",
    "logic.never_true",
    "logic.constant_count",
    "logic.late_limit",
    "logic.always_true",
    "logic.or_precedence",
    "logic.bare_value",
    "logic.subquery_binding",
    "logic.case_shadowed",
    "logic.case_gap",
    "logic.missing_comma",
    # Lost NULLs.
    "nulls.not_in",
    "nulls.outer_filter",
    "nulls.unmatched_default",
    "nulls.on_filter",
    "nulls.anti_join",
    "nulls.negated_join",
    "nulls.missing_zeros",
    "nulls.full_join",
    "nulls.open_range",
    "nulls.negated_null",
    "nulls.null_operand",
    "nulls.nulls_first",
    # Untidy text.
    "values.like_pattern",
    "values.empty_string",
    "values.near_duplicate_spellings",
    # Types.
    "types.division",
    "types.text_order",
    "types.text_function",
    "types.lossy_cast",
    "types.float_equality",
    # Arbitrary answers.
    "arbitrary.limit_tie",
    "arbitrary.bare_column",
    "arbitrary.subquery_rows",
    "arbitrary.any_value",
    "arbitrary.shared_name",
    "arbitrary.unlabelled_groups",
    # Sets, keys and arrays.
    # Windows.
    # Time.
    "time.date_bound",
    # Aggregates.
    # Joins.
    "joins.self_join",
    "joins.key_format",
    "joins.concatenated_key",
    "joins.history_boundary",
    "joins.repeated_rows",
)
