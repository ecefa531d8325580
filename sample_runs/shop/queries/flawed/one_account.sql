SELECT segment
FROM customers
WHERE email = 'orders@alder-nurseries.example'
