# A read. The company comes from the caller's token, so the model can neither see nor choose it.
name: jobs_list_mine
description: >
  List the job postings of the user's company, newest first. Use it to find a job's id or status.
  Do not use it to search other companies' jobs.
keywords: [ad, listing, vacancy, opening, posted]
domain: jobs
domain_description: Job postings and the people who apply to them.
method: GET
url: https://api.example.com/companies/{company_id}/jobs
claims: {company_id: org}
parameters:
  type: object
  properties:
    status: {type: string, enum: [draft, open, closed]}
    limit: {type: integer, minimum: 1, maximum: 50, description: Default 20.}
roles: [recruiter]
side_effects: read
result: [jobs.id, jobs.title, jobs.status, jobs.owner.name]
