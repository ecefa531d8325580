select h.tier, sum(o.total) as revenue
from {{ ref("stg_orders") }} as o
join {{ ref("customer_history") }} as h on h.id = o.customer_id
group by h.tier
