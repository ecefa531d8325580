select c.customer_id, c.handle, c.tier, t.spent
from {{ ref("stg_customers") }} as c
left join {{ ref("customer_totals") }} as t on t.customer_id = c.customer_id
