# Fernway Garden Supply, a made-up wholesaler. The relationship from customers to regions is left
# out on purpose, to show a model_gap.
tables:
  regions:
    key: [id]
    columns: {id: {}, name: {}}
  customers:
    description: One row per trade account.
    key: [id]
    columns:
      id: {aggregation: dimension}
      name: {}
      email: {sensitive: true}
      region_id: {aggregation: dimension}
      segment: {values: [retail, trade, community]}
  products:
    key: [id]
    columns:
      id: {aggregation: dimension}
      name: {}
      category: {values: [growing, tools, watering]}
      list_price: {aggregation: averageable}
  orders:
    description: One row per order.
    key: [id]
    default_filters:
      - status <> 'cancelled'
    columns:
      id: {aggregation: dimension}
      customer_id: {aggregation: dimension, description: Empty for a cash sale at the counter.}
      status: {values: [paid, shipped, cancelled], description: Stored in lower case.}
      channel: {values: [web, phone, counter]}
      placed_at: {type: timestamp}
      total: {aggregation: additive, caveats: [One value per order; a join to its items repeats it.]}
  order_items:
    description: One row per product in an order.
    key: [order_id, line]
    columns:
      order_id: {aggregation: dimension}
      line: {aggregation: dimension}
      product_id: {aggregation: dimension}
      quantity: {aggregation: additive}
      unit_price: {aggregation: averageable}

relationships:
  - {from: orders.customer_id, to: customers.id}
  - {from: order_items.order_id, to: orders.id}
  - {from: order_items.product_id, to: products.id}

metrics:
  revenue: {sql: SUM(orders.total), description: "Order totals, cancelled orders left out."}
  units: {sql: SUM(order_items.quantity)}
  sales: {sql: SUM(order_items.quantity * order_items.unit_price)}
