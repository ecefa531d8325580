SELECT SUM(total) AS revenue
FROM orders
WHERE status <> 'cancelled'
  AND placed_at BETWEEN '2025-01-01' AND '2025-03-31'