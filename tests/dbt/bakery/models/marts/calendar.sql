with days as ({{ days_from("2025-03-01", 11) }})

select d.day, count(o.order_id) as orders
from days as d
left join {{ ref("stg_orders") }} as o on o.ordered_on = d.day
group by d.day
