
{{ config(
    materialized="ephemeral",
) }}

select
    o.customer_id,
    {{ in_cents("max(o.total)") }} as largest,
    {%- for product in ["rye", "bun"] %}
    sum(case when i.product = '{{ product }}' then i.quantity end) as {{ product }},
    {%- endfor %}
    sum(o.total) as spent
from {{ ref("stg_orders") }} as o
join {{ ref("stg_items") }} as i on i.order_id = o.order_id
group by o.customer_id
