SELECT "v" AS "v", COUNT(*) AS "n" FROM (SELECT "status" AS "v" FROM "orders" WHERE NOT ("status" IS NULL)) AS "probed" GROUP BY "v" ORDER BY "v" LIMIT 26
