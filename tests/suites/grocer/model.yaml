# An invented grocery chain's star schema. Some declarations are missing or false on purpose; labels.jsonl says which.
tables:
  dim_date:
    description: One row per day.
    key: [date_key]
    unique:
    - [cal_date]
    columns:
      date_key: {type: integer, aggregation: dimension}
      cal_date: {type: date}
      week_key: {type: integer, aggregation: dimension}
      month_start: {type: date}
      day_name: {type: varchar}
      is_weekend: {type: boolean}
      is_month_end: {type: boolean}
  dim_week:
    description: One row per trading week, Monday to Sunday.
    key: [week_key]
    unique:
    - [week_start]
    columns:
      week_key: {type: integer, aggregation: dimension}
      week_start: {type: date}
      week_end: {type: date}
      fiscal_period: {type: varchar}
  dim_region:
    description: One row per region.
    key: [region_key]
    columns:
      region_key: {type: integer, aggregation: dimension}
      region_name: {type: varchar}
  dim_store:
    description: One row per store.
    key: [store_key]
    unique:
    - [store_no]
    columns:
      store_key: {type: integer, aggregation: dimension}
      store_no: {type: varchar}
      store_name: {type: varchar}
      region_key: {type: integer, aggregation: dimension}
      store_format:
        type: varchar
        values: [Superstore, Supermarket, Express]
      floor_sqm: {type: integer, aggregation: additive}
  dim_category:
    description: One row per category.
    key: [category_key]
    columns:
      category_key: {type: integer, aggregation: dimension}
      category_name: {type: varchar}
      department: {type: varchar}
  dim_supplier:
    description: One row per supplier.
    key: [supplier_key]
    columns:
      supplier_key: {type: integer, aggregation: dimension}
      supplier_name: {type: varchar}
      country: {type: varchar}
  dim_brand:
    description: One row per brand.
    key: [brand_code]
    columns:
      brand_code: {type: varchar}
      brand_owner: {type: varchar}
  dim_product:
    description: One row per version of a product (type 2). item_no and sku name the product across versions.
    key: [product_key]
    unique:
    - [item_no, in_force_on]
    columns:
      product_key: {type: integer, aggregation: dimension}
      item_no: {type: integer, aggregation: dimension}
      sku: {type: varchar}
      product_name: {type: varchar}
      category_key: {type: integer, aggregation: dimension}
      supplier_key: {type: integer, aggregation: dimension}
      brand_code: {type: varchar}
      list_price: {type: 'decimal(8,2)', aggregation: averageable}
      unit_cost: {type: 'decimal(8,2)', aggregation: averageable}
      in_force_on: {type: date}
      superseded_on: {type: date, description: Exclusive; empty on the latest version.}
      latest_ind:
        type: varchar
        values: [Y, N]
  dim_member:
    description: One row per loyalty member.
    key: [member_key]
    unique:
    - [card_no]
    columns:
      member_key: {type: integer, aggregation: dimension}
      card_no: {type: varchar}
      tier:
        type: varchar
        values: [Bronze, Silver, Gold]
      home_store_key: {type: integer, aggregation: dimension}
      welcome_points: {type: integer, aggregation: additive}
  dim_promotion:
    description: One row per promotion of a category, with inclusive dates.
    key: [promo_key]
    columns:
      promo_key: {type: integer, aggregation: dimension}
      promo_name: {type: varchar}
      mechanic:
        type: varchar
        values: [multibuy, price_cut]
      category_key: {type: integer, aggregation: dimension}
      starts_on: {type: date}
      ends_on: {type: date}
      budget: {type: 'decimal(10,2)', aggregation: additive}
  fact_receipt:
    description: One row per receipt. Each store numbers its own from 1.
    key: [store_key, receipt_no]
    columns:
      store_key: {type: integer, aggregation: dimension}
      receipt_no: {type: integer, aggregation: dimension}
      date_key: {type: integer, aggregation: dimension}
      rung_at: {type: timestamp}
      member_key: {type: integer, aggregation: dimension, description: Empty when no card was shown.}
      channel: {type: varchar}
      receipt_total: {type: 'decimal(10,2)', aggregation: additive}
      bag_fee: {type: 'decimal(6,2)', aggregation: additive}
  fact_sales_line:
    description: One row per receipt line.
    key: [store_key, receipt_no, line_no]
    columns:
      store_key: {type: integer, aggregation: dimension}
      receipt_no: {type: integer, aggregation: dimension}
      line_no: {type: integer, aggregation: dimension}
      date_key: {type: integer, aggregation: dimension}
      product_key: {type: integer, aggregation: dimension}
      promo_key: {type: integer, aggregation: dimension}
      qty: {type: integer, aggregation: additive}
      unit_price: {type: 'decimal(8,2)', aggregation: averageable}
      discount_amount: {type: 'decimal(10,2)', aggregation: additive}
      net_amount: {type: 'decimal(10,2)', aggregation: additive}
  fact_tender:
    description: One row per payment towards a receipt.
    key: [store_key, receipt_no, tender_seq]
    columns:
      store_key: {type: integer, aggregation: dimension}
      receipt_no: {type: integer, aggregation: dimension}
      tender_seq: {type: integer, aggregation: dimension}
      tender_type:
        type: varchar
        values: [CARD, CASH, VOUCHER]
      amount: {type: 'decimal(10,2)', aggregation: additive}
  fact_return:
    description: One row per returned unit. store_key is the selling store.
    key: [return_key]
    columns:
      return_key: {type: integer, aggregation: dimension}
      store_key: {type: integer, aggregation: dimension}
      receipt_no: {type: integer, aggregation: dimension}
      line_no: {type: integer, aggregation: dimension}
      return_store_key: {type: integer, aggregation: dimension}
      return_date_key: {type: integer, aggregation: dimension}
      product_key: {type: integer, aggregation: dimension}
      reason:
        type: varchar
        values: [damaged, expired, unwanted]
      return_qty: {type: integer, aggregation: additive}
      refund_amount: {type: 'decimal(10,2)', aggregation: additive}
  fact_target:
    description: Weekly sales target by store and category.
    key: [store_key, category_key, week_key]
    columns:
      store_key: {type: integer, aggregation: dimension}
      category_key: {type: integer, aggregation: dimension}
      week_key: {type: integer, aggregation: dimension}
      target_amount: {type: 'decimal(10,2)', aggregation: additive}
  fact_inventory:
    description: Daily closing stock.
    key: [store_key, product_key, date_key]
    columns:
      store_key: {type: integer, aggregation: dimension}
      product_key: {type: integer, aggregation: dimension}
      date_key: {type: integer, aggregation: dimension}
      on_hand_qty: {type: integer}
      stock_value: {type: 'decimal(10,2)'}
  fact_delivery:
    description: One row per supplier delivery.
    key: [delivery_key]
    columns:
      delivery_key: {type: integer, aggregation: dimension}
      store_key: {type: integer, aggregation: dimension}
      supplier_key: {type: integer, aggregation: dimension}
      product_key: {type: integer, aggregation: dimension}
      order_date_key: {type: integer, aggregation: dimension}
      due_date_key: {type: integer, aggregation: dimension}
      received_date_key: {type: integer, aggregation: dimension}
      cases: {type: integer, aggregation: additive}
      freight: {type: 'decimal(8,2)', aggregation: additive}
  app_feedback:
    description: One row per rating left in the app.
    key: [feedback_key]
    columns:
      feedback_key: {type: integer, aggregation: dimension}
      card_no: {type: varchar}
      score: {type: integer, aggregation: averageable}
relationships:
- {from: dim_date.week_key, to: dim_week.week_key}
- {from: dim_store.region_key, to: dim_region.region_key}
- {from: dim_product.category_key, to: dim_category.category_key}
- {from: dim_product.brand_code, to: dim_brand.brand_code}
- {from: dim_member.home_store_key, to: dim_store.store_key}
- {from: dim_promotion.category_key, to: dim_category.category_key}
- {from: fact_receipt.store_key, to: dim_store.store_key}
- {from: fact_receipt.date_key, to: dim_date.date_key}
- {from: fact_receipt.member_key, to: dim_member.member_key}
- from: [fact_sales_line.store_key, fact_sales_line.receipt_no]
  to: [fact_receipt.store_key, fact_receipt.receipt_no]
- {from: fact_sales_line.store_key, to: dim_store.store_key}
- {from: fact_sales_line.date_key, to: dim_date.date_key}
- {from: fact_sales_line.product_key, to: dim_product.product_key}
- {from: fact_sales_line.promo_key, to: dim_promotion.promo_key}
- from: [fact_tender.store_key, fact_tender.receipt_no]
  to: [fact_receipt.store_key, fact_receipt.receipt_no]
- from: [fact_return.store_key, fact_return.receipt_no, fact_return.line_no]
  to: [fact_sales_line.store_key, fact_sales_line.receipt_no, fact_sales_line.line_no]
- {from: fact_return.store_key, to: dim_store.store_key}
- {from: fact_return.return_store_key, to: dim_store.store_key}
- {from: fact_return.return_date_key, to: dim_date.date_key}
- {from: fact_return.product_key, to: dim_product.product_key}
- {from: fact_target.store_key, to: dim_store.store_key}
- {from: fact_target.category_key, to: dim_category.category_key}
- {from: fact_target.week_key, to: dim_week.week_key}
- {from: fact_inventory.store_key, to: dim_store.store_key}
- {from: fact_inventory.product_key, to: dim_product.product_key}
- {from: fact_inventory.date_key, to: dim_date.date_key}
- {from: fact_delivery.store_key, to: dim_store.store_key}
- {from: fact_delivery.supplier_key, to: dim_supplier.supplier_key}
- {from: fact_delivery.product_key, to: dim_product.product_key}
- {from: fact_delivery.order_date_key, to: dim_date.date_key}
- {from: fact_delivery.received_date_key, to: dim_date.date_key}
- {from: app_feedback.card_no, to: dim_member.card_no}
metrics:
  net_sales: {sql: SUM(fact_sales_line.net_amount)}
  units_sold: {sql: SUM(fact_sales_line.qty)}
  refunds: {sql: SUM(fact_return.refund_amount)}
  sales_target: {sql: SUM(fact_target.target_amount)}
  stock_units:
    sql: SUM(fact_inventory.on_hand_qty)
    non_additive_over: [fact_inventory.date_key]
  stock_value:
    sql: SUM(fact_inventory.stock_value)
    non_additive_over: [fact_inventory.date_key]
