# It reaches another person, so each call needs the user's approval. The mail service gets a token of its own.
name: jobs_message_applicant
description: >
  Email one applicant to a job, in the user's name. Use it when the user asks to write to an applicant.
  Do not use it for a note that only the team should see.
keywords: [tell, reply, contact, candidate]
domain: jobs
method: POST
url: https://mail.example.com/jobs/{job_id}/messages
audience: mail
parameters:
  type: object
  properties:
    job_id: {type: string, description: From jobs_list_mine.}
    to: {type: string, format: email, description: The applicant's address.}
    text: {type: string, maxLength: 2000, description: The whole message.}
  required: [job_id, to, text]
roles: [recruiter]
side_effects: external
honors_idempotency_key: true
timeout: 5s
result: [id, sent_at]
