# A small university. Incomplete, as models are; one key and one relationship are false on purpose.
tables:
  departments:
    key: [id]
    columns: {id: {aggregation: dimension}, code: {}, name: {}, faculty: {}, head_id: {}}
  terms:
    key: [id]
    columns: {id: {}, code: {}, starts_on: {type: date}, ends_on: {type: date}}
  courses:
    key: [id]
    unique: [[code]]
    columns: {id: {}, code: {}, dept_id: {}, credits: {aggregation: additive}, course_level: {aggregation: dimension}}
  prerequisites:
    columns: {course_id: {}, prereq_id: {}}
  buildings:
    key: [code]
    columns: {code: {}, name: {}, site: {}}
  staff:
    key: [id]
    columns: {id: {aggregation: dimension}, staff_no: {}, dept_id: {}, manager_id: {}, job_family: {values: [academic, professional, technical]}, salary: {aggregation: additive}, hired_on: {}}
  position_history:
    description: One row per position held. valid_to is exclusive, and 9999-12-31 on the current one.
    key: [staff_id, seq]
    columns: {staff_id: {}, seq: {aggregation: dimension}, pay_grade: {}, fte: {}, valid_from: {type: date}, valid_to: {type: date}}
  payroll:
    columns: {staff_id: {}, paid_on: {type: date}, gross: {aggregation: additive}}
  sections:
    key: [course_id, term_id, section_no]
    columns: {course_id: {}, term_id: {}, section_no: {aggregation: dimension}, instructor_id: {description: Empty until assigned.}, building_code: {}, capacity: {aggregation: additive}, delivery: {values: [in_person, online]}}
  students:
    key: [id]
    columns: {id: {aggregation: dimension}, student_no: {}, major_dept_id: {}, advisor_id: {}, cohort_year: {aggregation: dimension}, residency: {}}
  grade_bands:
    key: [letter]
    columns: {letter: {}, min_mark: {}, max_mark: {}, grade_points: {aggregation: averageable}}
  enrolments:
    key: [student_id, course_id, term_id]
    columns:
      student_id: {aggregation: dimension}
      course_id: {aggregation: dimension}
      term_id: {aggregation: dimension}
      section_no: {}
      status: {values: [completed, withdrawn, audit, waitlisted]}
      mark: {aggregation: averageable}
      fee: {aggregation: additive}
      enrolled_at: {type: timestamp}
  scholarships:
    key: [id]
    columns: {id: {}, student_id: {}, term_id: {}, amount: {}}
  accounts:
    key: [id]
    columns: {id: {}, code: {}, name: {}, account_type: {values: [asset, liability, equity, revenue, expense]}}
  ledger:
    description: One row per journal entry, with the account debited and the account credited.
    key: [id]
    columns: {id: {}, dept_id: {}, debit_account_id: {}, credit_account_id: {}, amount: {aggregation: additive}, posted_at: {type: timestamp}, approved_by: {}}
  budgets:
    description: Quarterly. The fiscal year is the calendar year.
    key: [dept_id, account_id, fiscal_year, fiscal_quarter]
    columns: {dept_id: {}, account_id: {}, fiscal_year: {aggregation: dimension}, fiscal_quarter: {aggregation: dimension}, amount: {aggregation: additive}}
  account_balances:
    key: [account_id, as_of]
    columns: {account_id: {}, as_of: {type: date}, balance: {}}
  card_spend:
    key: [id]
    columns: {id: {}, holder_no: {}, amount: {aggregation: additive}}
  grants:
    key: [id]
    columns: {id: {}, lead_staff_id: {}, dept_code: {}, award: {aggregation: additive}}
relationships:
  - {from: courses.dept_id, to: departments.id}
  - {from: prerequisites.course_id, to: courses.id}
  - {from: prerequisites.prereq_id, to: courses.id}
  - {from: staff.dept_id, to: departments.id}
  - {from: staff.manager_id, to: staff.id}
  - {from: position_history.staff_id, to: staff.id}
  - {from: payroll.staff_id, to: staff.id}
  - {from: sections.course_id, to: courses.id}
  - {from: sections.term_id, to: terms.id}
  - {from: sections.instructor_id, to: staff.id}
  - {from: sections.building_code, to: buildings.code}
  - {from: students.major_dept_id, to: departments.id}
  - {from: students.advisor_id, to: staff.id}
  - {from: enrolments.student_id, to: students.id}
  - from: [enrolments.course_id, enrolments.term_id, enrolments.section_no]
    to: [sections.course_id, sections.term_id, sections.section_no]
  - {from: scholarships.student_id, to: students.id}
  - {from: scholarships.term_id, to: terms.id}
  - {from: ledger.dept_id, to: departments.id}
  - {from: ledger.debit_account_id, to: accounts.id}
  - {from: ledger.credit_account_id, to: accounts.id}
  - {from: budgets.dept_id, to: departments.id}
  - {from: budgets.account_id, to: accounts.id}
  - {from: account_balances.account_id, to: accounts.id}
  - {from: grants.lead_staff_id, to: staff.id}
metrics:
  fee_income: {sql: SUM(enrolments.fee)}
  closing_balance:
    sql: SUM(account_balances.balance)
    non_additive_over: [account_balances.as_of]
