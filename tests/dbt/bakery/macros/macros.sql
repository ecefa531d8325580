{% macro in_cents(column) %}
    cast(
        100 * {{ column }}
        as integer
    )
{% endmacro %}

{% macro days_from(first, doublings) %}
    with bit as (select 0 as n union all select 1),
    numbers as (
        select {% for i in range(doublings) %}b{{ i }}.n * power(2, {{ i }}) + {% endfor %} 1 as n
        from {% for i in range(doublings) %}bit as b{{ i }} {{ "cross join" if not loop.last }} {% endfor %}
    )
    select cast('{{ first }}' as date) + cast(row_number() over (order by n) - 1 as integer) as day
    from numbers
    where n <= 5
{% endmacro %}
