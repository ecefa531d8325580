select id as item_id, order_id, product, quantity from {{ ref("raw_items") }}
