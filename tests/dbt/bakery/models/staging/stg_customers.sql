select id as customer_id, handle, tier from {{ ref("raw_customers") }}
