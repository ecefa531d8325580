SELECT "v" AS "v", COUNT(*) AS "n" FROM (SELECT "category" AS "v" FROM "products" WHERE NOT ("category" IS NULL)) AS "probed" GROUP BY "v" ORDER BY "v" LIMIT 26
