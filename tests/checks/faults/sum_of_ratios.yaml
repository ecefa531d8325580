cases:
  - name: conversion-by-week
    setup: |
      CREATE TABLE funnel (day DATE PRIMARY KEY, visits INTEGER, orders INTEGER);
      INSERT INTO funnel VALUES ('2026-03-02',100,40), ('2026-03-03',50,30), ('2026-03-04',200,70);
    wrong: SELECT SUM(100.0 * orders / visits) AS conversion_pct FROM funnel
    right: SELECT 100.0 * SUM(orders) / SUM(visits) AS conversion_pct FROM funnel
    want: noted
    why: No day is above 60% and the result is 135%; a sum of ratios can be meant, as with full-time equivalents.
    innocent:
      - |
        SELECT SUM(share) AS pct FROM (SELECT day, 100.0 * orders / SUM(orders) OVER () AS share
          FROM funnel) s WHERE day >= DATE '2026-03-03'
  - name: stored-margin
    setup: |
      CREATE TABLE product_results (product TEXT, line TEXT, revenue INTEGER, profit INTEGER, margin_pct DOUBLE,
        revenue_share_pct DOUBLE);
      INSERT INTO product_results VALUES ('tea','food',200,80,40,20), ('jam','food',300,210,70,30),
        ('mug','home',500,100,20,50);
    wrong: SELECT line, SUM(margin_pct) AS margin_pct FROM product_results GROUP BY line
    right: SELECT line, 100.0 * SUM(profit) / SUM(revenue) AS margin_pct FROM product_results GROUP BY line
    want: noted
    why: Food shows a margin of 110%.
    innocent:
      - SELECT line, SUM(revenue_share_pct) AS revenue_share_pct FROM product_results GROUP BY line
  - name: rates-made-in-a-cte
    setup: CREATE TABLE mails (list TEXT, opened INTEGER, price INTEGER); INSERT INTO mails VALUES ('a',1,8), ('b',0,9), ('b',1,9);
    wrong: WITH r AS (SELECT list, SUM(opened) * 1.0 / COUNT(*) AS rate FROM mails GROUP BY list) SELECT SUM(rate) FROM r
    right: WITH r AS (SELECT list, SUM(opened) * 1.0 / COUNT(*) AS rate FROM mails GROUP BY list) SELECT SUM(rate) / COUNT(*) FROM r
    want: noted
    innocent:
      - SELECT SUM(price * 1.0 / (opened + 1)) FROM mails
