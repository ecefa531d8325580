{% snapshot customer_history %}
{{ config(
    unique_key="id", strategy="timestamp", updated_at="updated_at",
    snapshot_meta_column_names={"dbt_valid_from": "since", "dbt_valid_to": "until"},
) }}
select
    id,
    {% if var("later", false) %}
    'gold' as tier, timestamp '2025-03-02 00:00:00' as updated_at
    {% else %}
    tier, updated_at
    {% endif %}
from {{ ref("raw_customers") }}
{% endsnapshot %}
