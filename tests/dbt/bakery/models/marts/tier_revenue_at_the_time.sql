select h.tier, sum(o.total) as revenue
from {{ ref("stg_orders") }} as o
join {{ ref("customer_history") }} as h
    on h.id = o.customer_id
    and o.ordered_on >= h.since
    and (o.ordered_on < h.until or h.until is null)
group by h.tier
