-- A small hotel group, spring 2025. All of it is invented. No constraints: some data is flawed on purpose.
-- Property 5 has not opened: it has no rooms and no stays.
CREATE TABLE properties AS FROM (VALUES
  (1,'HAR','Harbour House','North','GBP',6),(2,'MIL','The Mill','North','GBP',6),(3,'DUN','Dune Lodge','South','EUR',6),
  (4,'ALP','Alpine Rest','Central','CHF',6),(5,'QUA','Quay Point','South','EUR',0)) t(id,code,name,region,currency,room_count);
CREATE TABLE fx_rates AS FROM (VALUES ('GBP',1.17),('EUR',1.00),('CHF',1.05)) t(currency,to_eur);
CREATE TABLE room_types AS FROM (VALUES (1,'STD','Standard',2),(2,'DLX','Deluxe',3),(3,'STE','Suite',4)) t(id,code,name,max_guests);
CREATE TABLE rooms AS SELECT p::INT property_id, (101+r//3*100+r%3)::INT room_no, (1+(p+r*r+r//2)%3)::INT room_type_id,
  (1+r//3)::INT floor_no, (18+(p*5+r*7)%20)::INT sqm FROM range(1,5) a(p), range(6) b(r) ORDER BY 1,2;
CREATE TABLE property_amenities AS FROM (VALUES (1,'spa'),(1,'pool'),(1,'gym'),(2,'gym'),(3,'pool'),(3,'spa'),(4,'spa'),(4,'parking')) t(property_id,amenity);
-- ota was loaded twice.
CREATE TABLE channels AS FROM (VALUES ('direct','Direct',0.00),('ota','Online agent',0.15),('ota','Online agent',0.15),
  ('corporate','Corporate',0.05),('phone','Phone',0.02)) t(code,name,commission_rate);
CREATE TABLE guests AS SELECT i::INT id, 'G'||lpad(i::VARCHAR,4,'0') guest_code, ['GB','DE','FR','US'][1+i%4] country,
  (1+i*i%7%4)::INT home_property_id, CASE WHEN i>6 AND i%3>0 THEN 1+i%5 END::INT referred_by, (i*370%2900)::INT points FROM range(1,31) t(i);
-- valid_to is exclusive, and NULL on the current spell.
CREATE TABLE loyalty_history AS SELECT g::INT guest_id, ['Bronze','Silver','Gold'][k+1] tier,
  CASE WHEN k=0 THEN DATE '2024-01-01' ELSE DATE '2025-02-20'+(k*25+g)::INT END valid_from,
  CASE WHEN k<g%3 THEN DATE '2025-02-20'+(k*25+25+g)::INT END valid_to, k=g%3 is_current
  FROM range(1,31) a(g), range(3) b(k) WHERE k<=g%3 ORDER BY 1,3;
-- Walk-ins have no guest.
CREATE TABLE stays AS SELECT i::INT id, 'HX-'||(1000+i) confirmation_no, CASE WHEN i%13>0 THEN 1+i*7%23 END::INT guest_id,
  (1+i*5%27)::INT payer_id, (1+(i+i//7)%4)::INT property_id, [101,102,103,201,202][1+i%5] room_no,
  TIMESTAMP '2025-01-20 08:00'+to_days((i//2)::INT)+to_hours(i%11) booked_at,
  DATE '2025-03-01'+(i*7//10)::INT check_in, DATE '2025-03-01'+(i*7//10+1+i*i%7)::INT check_out, (1+i*i%7)::INT nights, (1+i%3)::INT adults,
  CASE WHEN i%11=0 THEN 'cancelled' WHEN i%19=0 THEN 'no_show' ELSE 'checked_out' END status,
  ['direct','ota','corporate','ota','phone','direct'][1+i%6] channel, ((1+i*i%7)*(90+i%4*20))::DECIMAL(10,2) room_revenue FROM range(1,81) t(i);
-- end_date is inclusive.
CREATE TABLE rates AS SELECT p::INT property_id, r::INT room_type_id, season, start_date, end_date, (60+p*10+r*25+up)::DECIMAL(8,2) nightly_rate
  FROM range(1,5) a(p), range(1,4) b(r), (VALUES ('low',DATE '2025-03-01',DATE '2025-03-20',0),('shoulder',DATE '2025-03-21',DATE '2025-04-15',20),
  ('high',DATE '2025-04-16',DATE '2025-05-31',45)) s(season,start_date,end_date,up) ORDER BY 1,2,4;
CREATE TABLE folios AS SELECT i::INT id, (1+(i-1)*7%54)::INT stay_id, CASE WHEN i>54 THEN 'company' ELSE 'guest' END folio_type,
  (5+i%3*5)::DECIMAL(8,2) service_fee FROM range(1,71) t(i);
CREATE TABLE folio_lines AS SELECT f.id folio_id, l::INT line_no, ['Food & Beverage','Spa','Minibar','Parking'][1+(f.id+l*l)%4] category,
  (1+(f.id+l)%3)::INT quantity, (8+f.id*l%5*6)::DECIMAL(8,2) unit_price, (quantity*unit_price)::DECIMAL(10,2) amount,
  s.check_in+to_hours(9+l*3) posted_at FROM folios f JOIN stays s ON s.id=f.stay_id, range(1,5) b(l) WHERE l<=1+f.id%4 ORDER BY 1,2;
CREATE TABLE payments AS SELECT i::INT id, (1+i*3%59)::INT folio_id, ['card','cash','card','transfer','voucher'][1+i%5] tender,
  (20+i%7*15)::DECIMAL(10,2) amount, TIMESTAMP '2025-03-02 07:30'+to_days((i*2//3)::INT)+to_hours(i%12) paid_at FROM range(1,96) t(i);
CREATE TABLE housekeeping AS SELECT i::INT id, (1+i%4)::INT property_id, [101,102,103,201,202][1+(i+i//9)%5] room_no,
  DATE '2025-03-01'+(i//3)::INT task_date, ['departure','stayover','deep_clean'][1+(i+i//5)%3] task_type, (15+i*7%6*5)::INT AS minutes,
  (i%7>0)::INT passed FROM range(1,151) t(i);
CREATE TABLE occupancy_snapshots AS SELECT p::INT property_id, DATE '2025-03-01'+d::INT snapshot_date, (1+(p*3+d*d+d//4)%5)::INT rooms_occupied,
  (6-((p+d)%9=0)::INT)::INT rooms_available, round(100.0*rooms_occupied/rooms_available,1) occupancy_pct,
  (900+p*210+d*37%400)::DECIMAL(10,2) deposits_held FROM range(1,5) a(p), range(45) b(d) ORDER BY 1,2;
CREATE TABLE revenue_targets AS SELECT p::INT property_id, make_date(2025,m,1) month_start, (2000+p*300+m*100)::DECIMAL(10,2) AS target
  FROM range(1,5) a(p), range(3,6) b(m) ORDER BY 1,2;
CREATE TABLE reviews AS SELECT i::INT id, 'HX-'||(1000+i*2) confirmation_no, (4+i*i%7)::INT score FROM range(1,31) t(i);
-- The agent drops the HX- prefix from our confirmation number.
CREATE TABLE agent_invoices AS SELECT i::INT id, (995+i*6)::VARCHAR booking_ref, (20+i*3)::DECIMAL(8,2) commission FROM range(1,13) t(i);
CREATE TABLE calendar AS SELECT d AS cal_date, strftime(d,'%Y%m%d')::INT date_key, date_trunc('month',d)::DATE month_start,
  dayname(d) day_name, isodow(d)>5 is_weekend FROM (SELECT DATE '2025-01-01'+i::INT d FROM range(151) t(i));
