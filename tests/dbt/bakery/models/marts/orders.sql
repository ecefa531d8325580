select o.order_id, o.total, i.product
from {{ ref("stg_orders") }} as o
left join {{ ref("stg_items") }} as i on i.order_id = o.order_id
