{{ config(materialized="incremental", unique_key="ordered_on") }}

select o.ordered_on, sum(o.total) as sales, sum(i.quantity) as units
from {{ ref("stg_orders") }} as o
join {{ ref("stg_items") }} as i on i.order_id = o.order_id
{% if is_incremental() %}
where o.ordered_on > (select max(ordered_on) from {{ this }})
{% endif %}
group by o.ordered_on
