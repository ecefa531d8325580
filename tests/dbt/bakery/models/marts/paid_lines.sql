{{ config(materialized="ephemeral") }}

select * from {{ ref("order_lines") }} where status = 'paid'
