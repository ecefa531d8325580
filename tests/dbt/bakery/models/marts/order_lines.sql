select i.item_id, o.order_id, o.ordered_on, o.status, o.total as order_total, i.product, i.quantity
from {{ ref("stg_orders") }} as o
join {{ ref("stg_items") }} as i on i.order_id = o.order_id
