select ordered_on, sum(quantity) as units, count(distinct order_id) as orders
from {{ ref("paid_lines") }}
group by ordered_on
