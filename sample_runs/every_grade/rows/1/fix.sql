SELECT SUM(total) AS revenue
FROM orders
WHERE status <> 'cancelled'
  AND placed_at >= '2025-01-01' AND placed_at < '2025-04-01'