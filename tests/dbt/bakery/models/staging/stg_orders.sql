select id as order_id, customer_id, status, total, ordered_on from {{ ref("raw_orders") }}
