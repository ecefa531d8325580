with lines as (
    select * from {{ ref("paid_lines") }}
)

select ordered_on, sum(order_total) as revenue
from lines
group by ordered_on
