SELECT COUNT(*) AS "lost_rows" FROM "orders" AS "orders" WHERE "orders"."status" <> 'cancelled' AND "orders"."placed_at" > '2025-03-31' AND "orders"."placed_at" < CAST('2025-04-01' AS DATE)
