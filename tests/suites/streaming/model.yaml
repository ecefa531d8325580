# A white-label streaming platform. Left out on purpose: tickets to titles, snapshots to tenants, the paid-date role,
# and the values wallet and console. False on purpose: dim_studio's key and the crm_ref relationship.
tables:
  dim_tenant:
    description: One row per tenant.
    key: [tenant_id]
    columns:
      tenant_id: {type: integer, aggregation: dimension}
      tenant_name: {type: varchar}
      region: {type: varchar, values: [AMER, EMEA]}
      billing_currency: {type: varchar, values: [EUR, GBP, USD]}
  dim_date:
    description: One row per day of 2024.
    key: [date_key]
    unique: [[date_day]]
    columns:
      date_key: {type: integer, aggregation: dimension}
      date_day: {type: date}
      month_start: {type: date}
      calendar_year: {type: integer, aggregation: dimension}
      quarter_number: {type: integer, aggregation: dimension}
      day_name: {type: varchar}
      is_month_end: {type: boolean}
      is_weekend: {type: boolean}
  dim_account:
    description: One row per account. Account numbers restart in each tenant.
    key: [account_sk]
    unique: [[tenant_id, account_no], [account_code]]
    columns:
      account_sk: {type: integer, aggregation: dimension}
      tenant_id: {type: integer, aggregation: dimension}
      account_no: {type: integer, aggregation: dimension}
      account_code: {type: varchar}
      segment: {type: varchar, values: [consumer, family, small_business, student]}
      country_code: {type: varchar}
      signup_date_key: {type: integer, aggregation: dimension}
      referred_by_account_sk: {type: integer, aggregation: dimension}
  dim_account_history:
    description: Type 2. valid_to is exclusive, and NULL on the current version.
    key: [account_version_sk]
    unique: [[tenant_id, account_no, valid_from]]
    columns:
      account_version_sk: {type: integer, aggregation: dimension}
      tenant_id: {type: integer, aggregation: dimension}
      account_no: {type: integer, aggregation: dimension}
      loyalty_tier: {type: varchar, values: [bronze, gold, silver]}
      valid_from: {type: date}
      valid_to: {type: date}
      is_current: {type: boolean}
  dim_plan:
    description: One row per plan of a tenant.
    key: [plan_sk]
    unique: [[tenant_id, plan_code]]
    columns:
      plan_sk: {type: integer, aggregation: dimension}
      tenant_id: {type: integer, aggregation: dimension}
      plan_code: {type: varchar, values: [basic, premium, standard, ultra]}
      max_streams: {type: integer, aggregation: averageable}
      list_price_usd: {type: 'decimal(8,2)', aggregation: averageable}
  dim_plan_price_history:
    description: Type 2. valid_to is exclusive.
    key: [plan_sk, valid_from]
    columns:
      plan_sk: {type: integer, aggregation: dimension}
      valid_from: {type: date}
      valid_to: {type: date}
      is_current: {type: boolean}
      seat_price_usd: {type: 'decimal(8,2)', aggregation: averageable}
  dim_price_band:
    description: Bands of monthly price. max_usd is exclusive.
    key: [band_id]
    unique: [[band_name]]
    columns:
      band_id: {type: integer, aggregation: dimension}
      band_name: {type: varchar}
      min_usd: {type: integer}
      max_usd: {type: integer}
  dim_studio:
    description: One row per studio.
    key: [studio_code]
    columns:
      studio_code: {type: varchar}
      studio_name: {type: varchar}
      studio_country: {type: varchar}
  dim_title:
    description: One row per title, shared by all tenants.
    key: [title_sk]
    unique: [[title_code]]
    columns:
      title_sk: {type: integer, aggregation: dimension}
      title_code: {type: varchar}
      title_name: {type: varchar}
      content_type: {type: varchar, values: [documentary, film, live_event, series]}
      studio_code: {type: varchar}
      release_year: {type: integer, aggregation: dimension}
      licence_cost_usd: {type: 'decimal(10,2)', aggregation: additive}
  dim_genre:
    description: A tree of genres.
    key: [genre_sk]
    unique: [[genre_name]]
    columns:
      genre_sk: {type: integer, aggregation: dimension}
      genre_name: {type: varchar}
      parent_genre_sk: {type: integer, aggregation: dimension}
  bridge_title_genre:
    description: A title's weights add up to 1, and one of its genres is primary.
    key: [title_sk, genre_sk]
    columns:
      title_sk: {type: integer, aggregation: dimension}
      genre_sk: {type: integer, aggregation: dimension}
      weight: {type: 'decimal(3,2)'}
      is_primary: {type: boolean}
  fct_exchange_rate:
    description: One row per currency and day.
    key: [currency_code, rate_date]
    columns:
      currency_code: {type: varchar, values: [EUR, GBP, USD]}
      rate_date: {type: date}
      usd_rate: {type: 'decimal(8,4)', aggregation: averageable}
  fct_subscription:
    description: One row per subscription.
    key: [subscription_sk]
    columns:
      subscription_sk: {type: integer, aggregation: dimension}
      account_sk: {type: integer, aggregation: dimension}
      plan_sk: {type: integer, aggregation: dimension}
      start_date_key: {type: integer, aggregation: dimension}
      end_date_key: {type: integer, aggregation: dimension}
      status: {type: varchar, values: [active, cancelled, past_due]}
      channel: {type: varchar, values: [app_store, partner, web]}
      seats: {type: integer, aggregation: additive}
      setup_fee_usd: {type: 'decimal(8,2)', aggregation: additive}
  fct_mrr_daily:
    description: One row per live subscription and day.
    key: [subscription_sk, snapshot_date]
    columns:
      subscription_sk: {type: integer, aggregation: dimension}
      snapshot_date: {type: date}
      tenant_id: {type: integer, aggregation: dimension}
      mrr_usd: {type: 'decimal(10,2)', aggregation: additive}
      active_seats: {type: integer, aggregation: additive}
  fct_invoice:
    description: One row per invoice, in the tenant's billing currency.
    key: [tenant_id, invoice_no]
    default_filters:
      - status <> 'void'
    columns:
      tenant_id: {type: integer, aggregation: dimension}
      invoice_no: {type: integer, aggregation: dimension}
      account_no: {type: integer, aggregation: dimension}
      subscription_sk: {type: integer, aggregation: dimension}
      issued_on: {type: date}
      issued_date_key: {type: integer, aggregation: dimension}
      due_date_key: {type: integer, aggregation: dimension}
      paid_date_key: {type: integer, aggregation: dimension}
      currency_code: {type: varchar, values: [EUR, GBP, USD]}
      status: {type: varchar, values: [open, paid, void]}
      total_amount: {type: 'decimal(10,2)', aggregation: additive}
      tax_rate: {type: 'decimal(4,2)', aggregation: averageable}
  fct_invoice_line:
    description: One row per invoice line.
    key: [tenant_id, invoice_no, line_no]
    columns:
      tenant_id: {type: integer, aggregation: dimension}
      invoice_no: {type: integer, aggregation: dimension}
      line_no: {type: integer, aggregation: dimension}
      line_type: {type: varchar, values: [add_on, plan, rental]}
      title_sk: {type: integer, aggregation: dimension}
      quantity: {type: integer, aggregation: additive}
      unit_price: {type: 'decimal(8,2)', aggregation: averageable}
      line_amount: {type: 'decimal(10,2)', aggregation: additive}
  fct_payment:
    description: One row per payment attempt.
    key: [payment_sk]
    columns:
      payment_sk: {type: integer, aggregation: dimension}
      tenant_id: {type: integer, aggregation: dimension}
      invoice_no: {type: integer, aggregation: dimension}
      attempted_at: {type: timestamp}
      method: {type: varchar, values: [card, direct_debit, voucher]}
      status: {type: varchar, values: [failed, settled]}
      amount: {type: 'decimal(10,2)', aggregation: additive}
  fct_stream:
    description: One row per playback.
    key: [stream_sk]
    columns:
      stream_sk: {type: integer, aggregation: dimension}
      account_sk: {type: integer, aggregation: dimension}
      title_sk: {type: integer, aggregation: dimension}
      started_at: {type: timestamp}
      date_key: {type: integer, aggregation: dimension}
      device: {type: varchar, values: [mobile, smart_tv, web]}
      watch_minutes: {type: integer, aggregation: additive}
      is_completed: {type: boolean}
  fct_support_ticket:
    description: One row per ticket. account_sk is NULL for an anonymous one.
    key: [ticket_sk]
    default_filters:
      - is_spam = false
    columns:
      ticket_sk: {type: integer, aggregation: dimension}
      account_sk: {type: integer, aggregation: dimension}
      title_sk: {type: integer, aggregation: dimension}
      crm_ref: {type: varchar}
      opened_at: {type: timestamp}
      priority: {type: varchar, values: [high, low, normal, urgent]}
      handle_minutes: {type: integer, aggregation: additive}
      csat_score: {type: integer, aggregation: averageable}
      is_spam: {type: boolean}

relationships:
  - {from: dim_account.tenant_id, to: dim_tenant.tenant_id}
  - {from: dim_account.signup_date_key, to: dim_date.date_key}
  - {from: dim_account.referred_by_account_sk, to: dim_account.account_sk}
  - {from: [dim_account_history.tenant_id, dim_account_history.account_no], to: [dim_account.tenant_id, dim_account.account_no]}
  - {from: dim_plan.tenant_id, to: dim_tenant.tenant_id}
  - {from: dim_plan_price_history.plan_sk, to: dim_plan.plan_sk}
  - {from: dim_title.studio_code, to: dim_studio.studio_code}
  - {from: dim_genre.parent_genre_sk, to: dim_genre.genre_sk}
  - {from: bridge_title_genre.title_sk, to: dim_title.title_sk}
  - {from: bridge_title_genre.genre_sk, to: dim_genre.genre_sk}
  - {from: fct_exchange_rate.rate_date, to: dim_date.date_day}
  - {from: fct_subscription.account_sk, to: dim_account.account_sk}
  - {from: fct_subscription.plan_sk, to: dim_plan.plan_sk}
  - {from: fct_subscription.start_date_key, to: dim_date.date_key}
  - {from: fct_subscription.end_date_key, to: dim_date.date_key}
  - {from: fct_mrr_daily.subscription_sk, to: fct_subscription.subscription_sk}
  - {from: fct_mrr_daily.snapshot_date, to: dim_date.date_day}
  - {from: fct_invoice.tenant_id, to: dim_tenant.tenant_id}
  - {from: [fct_invoice.tenant_id, fct_invoice.account_no], to: [dim_account.tenant_id, dim_account.account_no]}
  - {from: fct_invoice.subscription_sk, to: fct_subscription.subscription_sk}
  - {from: fct_invoice.issued_date_key, to: dim_date.date_key}
  - {from: fct_invoice.due_date_key, to: dim_date.date_key}
  - {from: [fct_invoice.currency_code, fct_invoice.issued_on], to: [fct_exchange_rate.currency_code, fct_exchange_rate.rate_date]}
  - {from: [fct_invoice_line.tenant_id, fct_invoice_line.invoice_no], to: [fct_invoice.tenant_id, fct_invoice.invoice_no]}
  - {from: fct_invoice_line.title_sk, to: dim_title.title_sk}
  - {from: [fct_payment.tenant_id, fct_payment.invoice_no], to: [fct_invoice.tenant_id, fct_invoice.invoice_no]}
  - {from: fct_payment.tenant_id, to: dim_tenant.tenant_id}
  - {from: fct_stream.account_sk, to: dim_account.account_sk}
  - {from: fct_stream.title_sk, to: dim_title.title_sk}
  - {from: fct_stream.date_key, to: dim_date.date_key}
  - {from: fct_support_ticket.account_sk, to: dim_account.account_sk}
  - {from: fct_support_ticket.crm_ref, to: dim_account.account_code}

metrics:
  billed:
    sql: SUM(fct_invoice.total_amount)
    description: Invoice totals in billing currency, void invoices left out.
  watch_minutes:
    sql: SUM(fct_stream.watch_minutes)
  mrr:
    sql: SUM(fct_mrr_daily.mrr_usd)
    non_additive_over: [fct_mrr_daily.snapshot_date]
  active_seats:
    sql: SUM(fct_mrr_daily.active_seats)
    non_additive_over: [fct_mrr_daily.snapshot_date]
