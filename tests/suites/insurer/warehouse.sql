-- An invented insurer's legacy system. pick(i, salt, n) is a repeatable number from 0 to n - 1.
CREATE TEMP MACRO pick(i, salt, n) AS CAST(CAST('0x' || substr(md5(i || salt), 1, 7) AS INTEGER) % n AS INTEGER);
CREATE TEMP MACRO nums(n) AS TABLE SELECT CAST(range AS INTEGER) AS i FROM range(1, n + 1);

CREATE TABLE cal_mth AS SELECT make_date(2024, i, 1) AS mth_beg, last_day(make_date(2024, i, 1)) AS mth_end, 'Q' || ((i + 2) // 3) AS qtr FROM nums(12);
CREATE TABLE prd AS FROM (VALUES ('PA', 'Private auto', 'MOTOR'), ('MC', 'Motorcycle', 'MOTOR'), ('HO', 'Homeowners', 'PROP'), ('RN', 'Renters', 'PROP')) t(prd_cd, prd_nm, lob);
CREATE TABLE cvg_typ AS FROM (VALUES ('LIAB', 'Liability'), ('DMG', 'Own damage'), ('THFT', 'Theft'), ('MED', 'Medical')) t(cd, dsc);
CREATE TABLE cd_tbl AS FROM (VALUES
  ('CLMST', 'O', 'Open'), ('CLMST', 'C', 'Closed'), ('CLMST', 'D', 'Denied'), ('POLST', 'A', 'Active'), ('POLST', 'C', 'Cancelled'), ('POLST', 'L', 'Lapsed'),
  ('CAUSE', 'C', 'Collision'), ('CAUSE', 'F', 'Fire'), ('CAUSE', 'W', 'Water'), ('CAUSE', 'O', 'Other')) t(cd_typ, cd_val, cd_dsc);
CREATE TABLE st_ref AS FROM (VALUES ('OH', 'Ohio'), ('IN', 'Indiana'), ('KY', 'Kentucky'), ('MI', 'Michigan')) t(st, st_nm);
CREATE TABLE terr AS FROM (VALUES ('T1', 'Urban'), ('T2', 'Suburban'), ('T2', 'Suburban'), ('T3', 'Rural'), ('T4', 'Rural')) t(terr_cd, zone_nm);
CREATE TABLE pty AS
SELECT i AS pty_id, 'Party ' || i AS pty_nm, 'X' || (5000 + i) AS ext_ref, CASE WHEN i > 74 THEN 'VND' WHEN i > 66 THEN 'ADJ' ELSE 'IND' END AS pty_typ,
  ['OH', 'IN', 'KY', 'MI'][1 + pick(i, 's', 4)] AS st_cd FROM nums(80);
CREATE TABLE agt AS
SELECT i AS agt_no, 'Agency ' || i AS agt_nm, CASE WHEN i > 4 THEN 2 + i % 3 WHEN i > 1 THEN 1 END AS upln, ['NORTH', 'SOUTH', 'WEST'][1 + i % 3] AS rgn,
  CAST(0.08 + 0.01 * (i % 4) AS DECIMAL(4,3)) AS comm_rt FROM nums(14);
CREATE TABLE pol AS
SELECT i AS pol_id, 'P-' || (24000 + i) AS pol_nbr, 1 + pick(i, 'h', 55) AS hldr, 1 + pick(i, 'y', 66) AS pyr, ['PA', 'MC', 'HO', 'RN'][1 + pick(i, 'p', 4)] AS prod,
  5 + pick(i, 'w', 9) AS wrt_agt, 5 + pick(i, 'v', 9) AS svc_agt, DATE '2024-01-01' + pick(i, 'i', 80) AS incep_dt,
  ['A', 'A', 'A', 'C', 'L'][1 + pick(i, 't', 5)] AS stat, CAST(25 + 10 * pick(i, 'f', 3) AS DECIMAL(8,2)) AS pol_fee FROM nums(60);
CREATE TEMP TABLE ver AS
SELECT pol_id, i AS ver_no, incep_dt + 90 * (i - 1) AS eff_dt, i = 1 + pick(pol_id, 'n', 3) AS is_last, CASE WHEN is_last THEN incep_dt + 365 ELSE incep_dt + 90 * i END AS xpir_dt
FROM pol, nums(3) WHERE i <= 1 + pick(pol_id, 'n', 3);
CREATE TABLE cvg AS
SELECT pol_id AS policy_id, ver_no AS vrsn, ['LIAB', 'DMG', 'THFT', 'MED'][i] AS cvg_cd, CAST(10000 * (1 + pick(pol_id * 10 + i, 'l', 5)) AS DECIMAL(12,2)) AS lim_amt,
  CAST(250 * (1 + pick(pol_id + i, 'd', 3)) AS DECIMAL(8,2)) AS ded_amt, CAST(150 + 25 * pick(pol_id * 10 + i, 'p', 12) + 20 * ver_no AS DECIMAL(10,2)) AS prem_amt
FROM ver, nums(4) WHERE i <= 2 + pol_id % 3 ORDER BY 1, 2, 3;
CREATE TABLE pol_ver AS
SELECT pol_id, ver_no, eff_dt, xpir_dt, CASE WHEN is_last THEN 'Y' ELSE 'N' END AS cur_flg, CASE WHEN ver_no = 1 THEN 'NB' WHEN pol_id % 4 = 0 THEN 'REIN' ELSE 'ENDT' END AS txn_typ,
  CAST((SELECT sum(prem_amt) FROM cvg WHERE policy_id = pol_id AND vrsn = ver_no) AS DECIMAL(10,2)) AS ann_prem,
  20 + 5 * pick(pol_id, 'a', 11) AS rtd_age, 'T' || (1 + pick(pol_id, 'r', 4)) AS trty FROM ver ORDER BY 1, 2;
CREATE TABLE pol_pty AS
SELECT pol_id AS pol, hldr AS party, 'NI' AS rl FROM pol
UNION ALL SELECT pol_id, 1 + (hldr + 7 * i) % 66, 'AI' FROM pol, nums(2) WHERE i <= pick(pol_id, 'ai', 3)
UNION ALL SELECT pol_id, 75 + pol_id % 6, 'LH' FROM pol WHERE pol_id % 3 = 0 ORDER BY 1, 2;
CREATE TABLE rt_tbl AS
SELECT prd_cd, cd AS cov_cd, [18, 25, 40, 60][i] AS age_lo, [24, 39, 59, 99][i] AS age_hi, CAST(5 + pick(prd_cd || cd || i, 'r', 90) / 10 AS DECIMAL(6,2)) AS rt_per_k
FROM prd, cvg_typ, nums(4) ORDER BY 1, 2, 3;
CREATE TABLE clm AS
SELECT i AS clm_id, 'CL' || (900000 + i) AS clm_nbr, pol_id AS pol_ref, ver_no AS pol_vsn, ['LIAB', 'DMG', 'THFT', 'MED'][1 + pick(i, 'c', (2 + pol_id % 3))] AS cov,
  1 + pick(i, 'm', 66) AS clmt, CASE WHEN i % 8 > 0 THEN 67 + pick(i, 'j', 6) END AS adjr, d AS dol,
  CASE WHEN d BETWEEN DATE '2024-06-15' AND DATE '2024-06-30' THEN DATE '2024-06-30' ELSE d + pick(i, 'g', 12) END + to_minutes(500 + pick(i, 't', 500)) AS rptd_ts,
  ['O', 'O', 'C', 'C', 'D'][1 + pick(i, 's', 5)] AS sts, ['C', 'F', 'W', 'O'][1 + pick(i, 'u', 4)] AS cause, CAST(500 * (1 + pick(i, 'e', 10)) AS DECIMAL(12,2)) AS est_amt
FROM (SELECT i, DATE '2024-04-01' + pick(i, 'd', 200) AS d FROM nums(84)) JOIN ver ON pol_id = 1 + pick(i, 'cp', 52) AND d >= eff_dt AND d < xpir_dt ORDER BY 1;
CREATE TABLE rsv_snp AS
SELECT clm_id AS clm_no, mth_end AS as_of, CAST(est_amt * (1 - 0.1 * date_diff('month', rptd_ts, mth_end)) AS DECIMAL(12,2)) AS os_amt
FROM clm JOIN cal_mth ON mth_end >= CAST(rptd_ts AS DATE) WHERE sts = 'O' OR date_diff('month', rptd_ts, mth_end) < 2 ORDER BY 1, 2;
CREATE TABLE clm_pmt AS
SELECT CAST(row_number() OVER (ORDER BY clm_id, i) AS INTEGER) AS pmt_id, clm_id AS claim_id, CASE WHEN i = 1 THEN clmt WHEN clm_id % 9 > 0 THEN 75 + pick(clm_id, 'v', 4) END AS payee,
  CASE WHEN month(rptd_ts) = 8 AND i = 3 THEN TIMESTAMP '2024-09-30 15:00:00' ELSE rptd_ts + to_days(9 * i) END AS pd_ts,
  ['IND', 'EXP', 'IND', 'LGL'][i] AS pay_typ, CAST(50 * (1 + pick(clm_id * 10 + i, 'a', 14)) AS DECIMAL(12,2)) AS amt
FROM clm, nums(4) WHERE sts <> 'D' AND i <= pick(clm_id, 'np', 5) ORDER BY 1;
CREATE TABLE rcvry AS
SELECT CAST(row_number() OVER (ORDER BY clm_id, i) AS INTEGER) AS id, clm_id AS clm, ['SUBRO', 'SALV', 'REINS'][i] AS typ, CAST(40 * (1 + pick(clm_id + i, 'r', 6)) AS DECIMAL(12,2)) AS rcv_amt
FROM clm, nums(3) WHERE clm_id % 2 = 0 AND clm_id IN (SELECT claim_id FROM clm_pmt) AND i <= pick(clm_id, 'nr', 4) ORDER BY 1;
CREATE TABLE bill AS
SELECT pol_id AS polid, i AS inst_no, eff_dt + 90 * (i - 1) AS due_dt, CAST(ann_prem / 4 AS DECIMAL(10,2)) AS due_amt FROM pol_ver, nums(4) WHERE ver_no = 1 ORDER BY 1, 2;
CREATE TABLE csh AS
SELECT CAST(row_number() OVER (ORDER BY polid, inst_no, i) AS INTEGER) AS id, polid AS pol_no, inst_no AS inst, due_dt + 6 * i - 8 + pick(polid, 'l', 9) AS rcvd_dt,
  ['ACH', 'CHK', 'CC'][1 + polid % 3] AS mthd, CAST(due_amt / CASE WHEN polid % 4 = 0 THEN 2 ELSE 1 END AS DECIMAL(10,2)) AS csh_amt
FROM bill, nums(2) WHERE pick(polid * 10 + inst_no, 'u', 6) > 0 AND (i = 1 OR polid % 4 = 0) ORDER BY 1;
CREATE TABLE siu_ref AS SELECT i AS ref_id, '24/' || (100 + 3 * i) AS clm_nbr, 10 + pick(i, 's', 90) AS scr FROM nums(12);
