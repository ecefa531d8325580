"""The functions and tables that the guard knows by name. Names are matched in lower case."""

import re

POSTGRES_FAMILY = {"postgres", "redshift", "materialize", "risingwave"}
MYSQL_FAMILY = {"mysql", "doris", "starrocks", "singlestore"}
SPARK_FAMILY = {"spark", "spark2", "databricks", "hive"}
TSQL_FAMILY = {"tsql", "fabric"}


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


STATEMENT_VERBS = _any_of("""
    abort alter analyze attach backup begin cache call checkpoint cluster comment commit copy create
    deallocate declare delete desc describe detach discard do drop exec execute explain export flush
    force get grant handler import insert install kill listen load lock merge msck notify optimize
    pragma prepare put refresh reindex release rename replace reset restore revoke rollback
    savepoint set show shutdown start summarize truncate uncache unload unlock update upsert use
    vacuum
""")

# T-SQL needs no semicolon between statements, and sqlglot takes these reserved words for aliases.
# It needs no space after a number either.
TSQL_VERBS = re.compile(
    r"(?:[\d$][\w.]*?)?(?:{})".format(
        _any_of("""
            add alter backup begin break checkpoint close commit continue create dbcc deallocate
            declare delete deny drop exec execute goto grant if insert kill merge open print
            raiserror readtext reconfigure restore return revert revoke rollback save set setuser
            shutdown trigger truncate update updatetext use waitfor while writetext
        """).pattern
    )
)
TSQL_LOCKS = _any_of("updlock xlock tablockx? holdlock paglock serializable repeatableread")

# ClickHouse's settings that say what a query means or tune it, and lift none of our limits.
QUERY_SETTINGS = _any_of("""
    join_use_nulls transform_null_in aggregate_functions_null_for_empty final join_algorithm
    join_default_strictness prefer_column_name_to_alias group_by_use_nulls max_threads
""")

# Engines keep adding functions that read files, so in FROM only these are let through.
ROW_GENERATORS = _any_of(r"""
    range generate_series exploding_generate_series generate_subscripts generate_(date_)?array
    generator numbers sequence repeat unnest flatten stack (pos|variant_)?explode(_outer)?
    inline(_outer)? jsonb?_(each|tree|table|tuple|object_keys|array_elements)(_text)?
    jsonb?_(to|populate)_record(set)? jsonb_path_query j_s_o_n_table x_m_l_table open_j_s_o_n
    regexp_(matches|split_to_table) (string|split|strtok_split)_to_table string_split
""")

# PostgreSQL also calls these without brackets, as `argument.function`.
POSTGRES_ACTIONS = _any_of(r"""
    pg_(read|stat)_(binary_)?file\w* pg_ls_\w+ pg_file_\w+ pg_logdir_ls pg_sleep\w*
    pg_(try_)?advisory_\w+ pg_(cancel|terminate)_backend pg_reload_conf pg_rotate_logfile\w*
    pg_notify pg_promote pg_switch_wal pg_(start|stop)_backup pg_backup_\w+ pg_wal_replay_\w+
    pg_stat_(statements_)?reset\w* pg_(create|copy|drop)_\w*(slot|point) pg_replication_\w+
    pg_logical_\w+ pg_log_\w+ pg_export_snapshot pg_import_system_collations pg_prewarm
    pg_current_xact_id txid_current lo_(import|export|create?|unlink|open|put|get|from_bytea)
    lo_truncate(64)? loread lowrite dblink\w* (query|cursor|table|schema|database)_to_xml\w*
    ts_stat ts_rewrite crosstab\d? connectby brin_(de)?summarize_\w+ gin_clean_pending_list
    set_config setseed nextval setval http_(get|post|put|patch|delete|head)
""")

ACTIONS = _any_of(rf"""
    {POSTGRES_ACTIONS.pattern} http
    read_(csv|json|ndjson|parquet|text|blob|xlsx|files)\w* getenv sleep(_ms|eachrow)? write_log
    load_extension readfile writefile fts3_tokenizer
    load_file benchmark get_lock release_(all_)?locks? (master|source)_(pos|gtid)_wait
    sys_(exec|eval) last_insert_id
    (try_)?reflect java_method identifier secret http_request
    system\$\w+ get_presigned_url external_query openrowset openquery opendatasource xp_\w+ file
""")

# Calls to a language model, which are billed by the row and never answer the same twice.
MODEL_CALLS = _any_of(r"""
    a_?i_(query|gen|generate\w*|complete|classify|filter|agg|summarize\w*|embed|similarity|extract)
    a_?i_(sentiment|analyze_sentiment|translate|transcribe|mask|redact|fix_grammar|forecast)
    a_?i_parse_document generate_(text|embedding|table|bool|int|double)
""")
MODEL_PACKAGES = _any_of("cortex ai ml")

# Packages whose every function reaches outside the query.
ACTING_PACKAGES = _any_of(r"dbms_\w+ utl_\w+ aws_(s3|lambda) cron")

METADATA_FUNCTIONS = _any_of(r"""
    pg_(?!typeof$|size_pretty$|column_size$|input_is_valid$)\w+ duckdb_\w+ pragma_\w+
    sqlite_(version|source_id|compileoption_\w+) version user database schema connection_id
    (session|system)_user s?user_s?name is_role_in_session has_\w+_privilege
    current_(user\w*|role\w*|database|catalog|schemas?|setting|version|query\w*|connection_id)
    current_(account\w*|available_roles|secondary_roles|client|ip_address|organization_\w+|path)
    current_(region|session|statement|transaction\w*|warehouse|metastore)
    inet_(client|server)_\w+ which_secret getvariable get_ddl
    serverproperty sys_context input_file_name
""")

# Where these are reserved words, they are functions though they look like columns.
METADATA_WORDS = {
    **dict.fromkeys(POSTGRES_FAMILY, _any_of("user current_role current_schema system_user")),
    "mysql": _any_of("current_role"),
}

_METADATA_SCHEMAS = _any_of("information_schema pg_catalog pg_toast performance_schema")
_DIALECT_METADATA_SCHEMAS = {
    **dict.fromkeys(MYSQL_FAMILY, _any_of("mysql sys")),
    **dict.fromkeys(("duckdb", "trino", "presto", "clickhouse", "databricks"), _any_of("system")),
    **dict.fromkeys(("tsql", "oracle"), _any_of("sys")),
    "snowflake": _any_of("snowflake"),
}

# Spelled out, since people's own tables are called pg_orders too.
METADATA_TABLES = _any_of(r"""
    pg_(authid|auth_members|shadow|user|group|roles|user_mappings?|settings|file_settings|config)
    pg_(hba_file_rules|ident_file_mappings|db_role_setting|database|tablespace|namespace|class)
    pg_(attribute|attrdef|proc|type|tables|views|matviews|index|indexes|constraint|description)
    pg_(locks|cursors|prepared_\w+|stat(io)?_\w+|stats(_ext\w*)?|statistic(_ext\w*)?|largeobject\w*)
    pg_(foreign_\w+|extension|available_extension\w+|subscription|publication|replication_\w+)
    pg_(policy|policies|default_acl|init_privs|trigger|rewrite|rules|sequences?|depend|enum)
    duckdb_(columns|constraints|databases|indexes|logs|schemas|tables|types|views)
    sqlite_\w+ pragma_\w+ dbstat
""")

DUCKDB_FILE = re.compile(
    r"://|\.(csv|tsv|parquet|(nd)?json|jsonl|xlsx|avro|(duck|d)?db|sqlite3?)(\.gz|\.zst)?$"
)
SPARK_FORMATS = _any_of("csv json parquet orc avro text xml binaryfile delta jdbc")


def is_metadata_schema(name: str, dialect: str) -> bool:
    own = _DIALECT_METADATA_SCHEMAS.get(dialect)
    return bool(_METADATA_SCHEMAS.fullmatch(name) or (own and own.fullmatch(name)))
