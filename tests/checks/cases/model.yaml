# Left out on purpose: customers.secret, payroll, the status `refunded`, and the relationships of
# orders.payer_id, orders.rep_id and orders.promo.
tables:
  customers:
    key: [id]
    columns:
      id: {aggregation: dimension}
      name: {}
      email: {sensitive: true}
      country: {values: [UK, IE, FR, DE]}
      referred_by: {}
      credit: {aggregation: additive}
  orders:
    key: [id]
    columns:
      id: {aggregation: dimension}
      customer_id: {aggregation: dimension}
      payer_id: {}
      status: {values: [paid, shipped, cancelled]}
      channel: {}
      total: {aggregation: additive}
      rate: {aggregation: averageable}
      placed_at: {}
      rep_id: {}
      promo: {}
      priority: {aggregation: dimension}
      tags: {}
  items:
    key: [order_id, line]
    columns: {order_id: {}, line: {}, product_id: {}, quantity: {aggregation: additive}, price: {aggregation: averageable}}
  products:
    key: [id]
    columns: {id: {}, name: {}, list_price: {aggregation: averageable}}
  tickets:
    key: [id]
    default_filters: [state <> 'spam']
    columns: {id: {}, customer_id: {}, minutes: {}, state: {values: [open, closed, spam]}}
  reps: {key: [id], columns: {id: {}, name: {}}}
  promos: {columns: {code: {}, campaign: {}}}
  tiers:
    key: [customer_id, valid_from]
    columns: {customer_id: {}, tier: {}, valid_from: {}, valid_to: {}, is_current: {}}
  stock: {key: [product_id, day], columns: {product_id: {}, day: {}, units: {}}}
  bins: {key: [depot, bin], columns: {depot: {}, bin: {}, zone: {}}}
  picks: {key: [id], columns: {id: {}, depot: {}, bin: {}, units: {}}}
  settings: {columns: {vat: {}}}
  Site-Visits:
    schema: Field Ops
    key: [Visit Id]
    columns: {Visit Id: {}, Order: {}, Miles: {}}

relationships:
  - {from: orders.customer_id, to: customers.id}
  - {from: customers.referred_by, to: customers.id}
  - {from: items.order_id, to: orders.id}
  - {from: items.product_id, to: products.id}
  - {from: tickets.customer_id, to: customers.id}
  - {from: tiers.customer_id, to: customers.id}
  - {from: stock.product_id, to: products.id}
  - {from: [picks.depot, picks.bin], to: [bins.depot, bins.bin]}
  - {from: Site-Visits.Order, to: orders.id}

metrics:
  revenue: {sql: SUM(orders.total)}
  sales: {sql: SUM(items.quantity * items.price)}
  on_hand: {sql: SUM(stock.units), non_additive_over: [stock.day]}
