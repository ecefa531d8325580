"""Every family of parts, with the module that holds its manual and its grades.

A module is imported only when it is needed, since regrading a run can do without most of them.
"""

# The families that have files of their own in a row directory.
SPEC_FAMILIES = {
    "running.runs": ("runs", "scope", "empty_tables", "spending_limit"),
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
    "sets.union_duplicates",
    "sets.union_overlap",
    "sets.union_order",
    "sets.unnest_pairs",
    "sets.unnest_empty",
    # Windows.
    "windows.last_value",
    "windows.row_number_tie",
    "windows.rank_tie",
    "windows.running_total",
    "windows.missing_partition",
    "windows.series_gaps",
    "windows.filtered_window",
    # Time.
    "time.date_bound",
    "time.time_separator",
    "time.period_overlap",
    "time.iso_week",
    "time.month_without_year",
    "time.epoch_units",
    "time.boundary_age",
    "time.partial_period",
    # Aggregates.
    "measures.count_condition",
    "measures.rollup_sum",
    "measures.total_rows",
    "measures.average_of_averages",
    "measures.average_else_zero",
    "measures.sum_of_distinct",
    "measures.sum_of_ratios",
    "measures.rounded_sum",
    "measures.mixed_units",
    "measures.snapshot_sum",
    "measures.count_denominator",
    "measures.unpaired_max",
    # Joins.
    "joins.self_join",
    "joins.key_format",
    "joins.concatenated_key",
    "joins.history_boundary",
    "joins.repeated_rows",
)
