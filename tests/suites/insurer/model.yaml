# An invented insurer's legacy system. Some declarations are missing or false on purpose; labels.jsonl says which.
tables:
  cal_mth:
    description: One row per accounting month.
    key: [mth_end]
    unique:
    - [mth_beg]
    columns:
      mth_beg: {type: date}
      mth_end: {type: date}
      qtr: {type: varchar}
  prd:
    description: One row per product.
    key: [prd_cd]
    columns:
      prd_cd: {type: varchar}
      prd_nm: {type: varchar}
      lob: {type: varchar}
  cvg_typ:
    description: One row per type of coverage.
    key: [cd]
    columns:
      cd: {type: varchar}
      dsc: {type: varchar}
  cd_tbl:
    description: 'All short code lists: CLMST, POLST and CAUSE.'
    key: [cd_typ, cd_val]
    columns:
      cd_typ: {type: varchar}
      cd_val: {type: varchar}
      cd_dsc: {type: varchar}
  st_ref:
    description: One row per state.
    key: [st]
    columns:
      st: {type: varchar}
      st_nm: {type: varchar}
  terr:
    description: One row per rating territory.
    key: [terr_cd]
    columns:
      terr_cd: {type: varchar}
      zone_nm: {type: varchar}
  pty:
    description: One row per party, in any role.
    key: [pty_id]
    unique:
    - [ext_ref]
    columns:
      pty_id: {type: integer, aggregation: dimension}
      pty_nm: {type: varchar}
      ext_ref: {type: varchar}
      pty_typ: {type: varchar}
      st_cd: {type: varchar}
  agt:
    description: One row per agency; upln is the one it reports to.
    key: [agt_no]
    columns:
      agt_no: {type: integer, aggregation: dimension}
      agt_nm: {type: varchar}
      upln: {type: integer, aggregation: dimension}
      rgn: {type: varchar}
      comm_rt: {type: 'decimal(4,3)', aggregation: averageable}
  pol:
    description: One row per policy.
    key: [pol_id]
    unique:
    - [pol_nbr]
    columns:
      pol_id: {type: integer, aggregation: dimension}
      pol_nbr: {type: varchar}
      hldr: {type: integer, aggregation: dimension}
      pyr: {type: integer, aggregation: dimension}
      prod: {type: varchar}
      wrt_agt: {type: integer, aggregation: dimension}
      svc_agt: {type: integer, aggregation: dimension}
      incep_dt: {type: date}
      stat:
        type: varchar
        values: [A, C, L]
      pol_fee: {type: 'decimal(8,2)', aggregation: additive}
  pol_ver:
    description: One row per version of a policy.
    key: [pol_id, ver_no]
    columns:
      pol_id: {type: integer, aggregation: dimension}
      ver_no: {type: integer, aggregation: dimension}
      eff_dt: {type: date}
      xpir_dt: {type: date, description: Exclusive.}
      cur_flg:
        type: varchar
        values: [Y, N]
      txn_typ:
        type: varchar
        values: [NB, ENDT, REIN]
      ann_prem: {type: 'decimal(10,2)', aggregation: additive}
      rtd_age: {type: integer, aggregation: averageable}
      trty: {type: varchar}
  cvg:
    description: One row per coverage on a policy version.
    key: [policy_id, vrsn, cvg_cd]
    columns:
      policy_id: {type: integer, aggregation: dimension}
      vrsn: {type: integer, aggregation: dimension}
      cvg_cd: {type: varchar}
      lim_amt: {type: 'decimal(12,2)', aggregation: additive}
      ded_amt: {type: 'decimal(8,2)', aggregation: averageable}
      prem_amt: {type: 'decimal(10,2)', aggregation: additive}
  pol_pty:
    description: 'Parties on a policy: named insured, additional insured, lienholder.'
    key: [pol, party, rl]
    columns:
      pol: {type: integer, aggregation: dimension}
      party: {type: integer, aggregation: dimension}
      rl:
        type: varchar
        values: [NI, AI, LH]
  rt_tbl:
    description: Rate per thousand of limit by product, coverage and inclusive age band.
    key: [prd_cd, cov_cd, age_lo]
    columns:
      prd_cd: {type: varchar}
      cov_cd: {type: varchar}
      age_lo: {type: integer, aggregation: dimension}
      age_hi: {type: integer, aggregation: dimension}
      rt_per_k: {type: 'decimal(6,2)', aggregation: averageable}
  clm:
    description: One row per claim, against the coverage in force on the date of loss.
    key: [clm_id]
    unique:
    - [clm_nbr]
    columns:
      clm_id: {type: integer, aggregation: dimension}
      clm_nbr: {type: varchar}
      pol_ref: {type: integer, aggregation: dimension}
      pol_vsn: {type: integer, aggregation: dimension}
      cov: {type: varchar}
      clmt: {type: integer, aggregation: dimension}
      adjr: {type: integer, aggregation: dimension, description: The adjuster; empty until one is assigned.}
      dol: {type: date, description: Date of loss.}
      rptd_ts: {type: timestamp}
      sts:
        type: varchar
        values: [O, C, D]
      cause: {type: varchar}
      est_amt: {type: 'decimal(12,2)', aggregation: additive}
  rsv_snp:
    description: Outstanding reserve per claim at each month end.
    key: [clm_no, as_of]
    columns:
      clm_no: {type: integer, aggregation: dimension}
      as_of: {type: date}
      os_amt: {type: 'decimal(12,2)'}
  clm_pmt:
    description: One row per claim payment.
    key: [pmt_id]
    columns:
      pmt_id: {type: integer, aggregation: dimension}
      claim_id: {type: integer, aggregation: dimension}
      payee: {type: integer, aggregation: dimension}
      pd_ts: {type: timestamp}
      pay_typ:
        type: varchar
        values: [IND, EXP, LGL]
      amt: {type: 'decimal(12,2)', aggregation: additive}
  rcvry:
    description: One row per recovery on a claim.
    key: [id]
    columns:
      id: {type: integer, aggregation: dimension}
      clm: {type: integer, aggregation: dimension}
      typ:
        type: varchar
        values: [SUBRO, SALV]
      rcv_amt: {type: 'decimal(12,2)', aggregation: additive}
  bill:
    description: One row per premium instalment.
    key: [polid, inst_no]
    columns:
      polid: {type: integer, aggregation: dimension}
      inst_no: {type: integer, aggregation: dimension}
      due_dt: {type: date}
      due_amt: {type: 'decimal(10,2)', aggregation: additive}
  csh:
    description: One row per receipt against an instalment.
    key: [id]
    columns:
      id: {type: integer, aggregation: dimension}
      pol_no: {type: integer, aggregation: dimension}
      inst: {type: integer, aggregation: dimension}
      rcvd_dt: {type: date}
      mthd: {type: varchar}
      csh_amt: {type: 'decimal(10,2)', aggregation: additive}
  siu_ref:
    description: One row per referral to the fraud unit.
    key: [ref_id]
    columns:
      ref_id: {type: integer, aggregation: dimension}
      clm_nbr: {type: varchar}
      scr: {type: integer, aggregation: averageable}
relationships:
- {from: agt.upln, to: agt.agt_no}
- {from: pol.hldr, to: pty.pty_id}
- {from: pol.prod, to: prd.prd_cd}
- {from: pol.wrt_agt, to: agt.agt_no}
- {from: pol.svc_agt, to: agt.agt_no}
- {from: pol_ver.pol_id, to: pol.pol_id}
- {from: pol_ver.trty, to: terr.terr_cd}
- from: [cvg.policy_id, cvg.vrsn]
  to: [pol_ver.pol_id, pol_ver.ver_no]
- {from: cvg.cvg_cd, to: cvg_typ.cd}
- {from: pol_pty.pol, to: pol.pol_id}
- {from: pol_pty.party, to: pty.pty_id}
- {from: rt_tbl.prd_cd, to: prd.prd_cd}
- {from: rt_tbl.cov_cd, to: cvg_typ.cd}
- {from: clm.pol_ref, to: pol.pol_id}
- from: [clm.pol_ref, clm.pol_vsn]
  to: [pol_ver.pol_id, pol_ver.ver_no]
- from: [clm.pol_ref, clm.pol_vsn, clm.cov]
  to: [cvg.policy_id, cvg.vrsn, cvg.cvg_cd]
- {from: clm.clmt, to: pty.pty_id}
- {from: clm.adjr, to: pty.pty_id}
- {from: rsv_snp.clm_no, to: clm.clm_id}
- {from: rsv_snp.as_of, to: cal_mth.mth_end}
- {from: clm_pmt.claim_id, to: clm.clm_id}
- {from: clm_pmt.payee, to: pty.pty_id}
- {from: rcvry.clm, to: clm.clm_id}
- {from: bill.polid, to: pol.pol_id}
- from: [csh.pol_no, csh.inst]
  to: [bill.polid, bill.inst_no]
- {from: siu_ref.clm_nbr, to: clm.clm_nbr}
- {from: clm.cause, to: cd_tbl.cd_val, cardinality: many_to_many}
- {from: clm.sts, to: cd_tbl.cd_val, cardinality: many_to_many}
metrics:
  paid_losses: {sql: SUM(clm_pmt.amt)}
  recoveries: {sql: SUM(rcvry.rcv_amt)}
  billed_premium: {sql: SUM(bill.due_amt)}
  outstanding_reserve:
    sql: SUM(rsv_snp.os_amt)
    non_additive_over: [rsv_snp.as_of]
