package tests

import (
	"strings"
	"testing"
)

// pending makes a call that must wait for approval, and returns the approval's id.
func (a agent) pending(tool, format string, args ...any) string {
	a.Helper()
	answer := a.call(tool, format, args...)
	equal(a, "the status of "+answer.String(), answer.text("status"), "pending_approval")
	return answer.text("result.approval_id")
}

const (
	approve = `{"approval_id":%q,"decision":"approve"}`
	decline = `{"approval_id":%q,"decision":"decline"}`
	invite  = `{"job_id":%q,"note":"Lastname"}`
)

func TestAnApprovalCoversOneCallOfOneUserOnce(t *testing.T) {
	t.Parallel()
	for _, start := range []func(testing.TB, ...string) *stack{dev, cluster} {
		p := newProduct(t).tool("jobs_invite", "POST /jobs/{job_id}/invite", "external")
		s := start(t, "--tools", p.dir)
		u, owner := s.user("u"), s.user("u", "approver")
		id := u.pending("jobs_invite", invite, "1")
		equal(t, "the id of a repeat", u.pending("jobs_invite", invite, "1"), id)
		contains(t, owner.ok("approvals_list", "{}").text("approvals.0"), id, `"job_id":"1"`, "pending")

		u.refused("UNKNOWN_TOOL", "approval_decide", approve, id)
		s.user("v", "approver").refused("NOT_FOUND", "approval_decide", approve, id)
		s.user("v").refused("NOT_FOUND", "approval_status", `{"approval_id":%q}`, id)
		owner.ok("approval_decide", approve, id)
		equal(t, "the status", u.ok("approval_status", `{"approval_id":%q}`, id).text("status"), "approved")
		other := u.pending("jobs_invite", invite, "2")
		s.user("v").pending("jobs_invite", invite, "1")
		equal(t, "the requests so far", len(p.got()), 0)

		done := 0
		for _, answer := range race(20, func(int) doc { return u.call("jobs_invite", invite, "1") }) {
			done += strings.Count(answer.text("status"), "ok")
		}
		equal(t, "the calls that ran", done, 1)
		equal(t, "the requests", len(p.got()), 1)
		equal(t, "the status", u.ok("approval_status", `{"approval_id":%q}`, id).text("status"), "used")
		owner.refused("INVALID_ARGUMENTS", "approval_decide", approve, id) // which would approve the next round

		owner.ok("approval_decide", decline, other)
		u.refused("FORBIDDEN", "jobs_invite", invite, "2")

		const keyed = `{"job_id":"3","idempotency_key":"k"}`
		owner.ok("approval_decide", approve, u.pending("jobs_invite", keyed))
		for _, answer := range race(20, func(int) doc { return u.call("jobs_invite", keyed) }) {
			equal(t, "a repeat", answer.text("status"), "ok")
		}
		equal(t, "the requests", len(p.got()), 1)
		lacks(t, s.readable(), "Lastname")
	}
}

func TestAnAgentWithTheApproverRoleCannotApproveItself(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_invite", "POST /jobs/{job_id}/invite", "external")
	both := dev(t, "--tools", p.dir).user("u", "traveler", "approver")
	both.refused("FORBIDDEN", "approval_decide", approve, both.pending("jobs_invite", invite, "1"))
	both.ok("approval_automate", `{"tool":"jobs_invite","automatic":true}`)
	both.pending("jobs_invite", invite, "1")
}

func TestAnApprovalExpires(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_invite", "POST /jobs/{job_id}/invite", "external")
	s := dev(t, "--tools", p.dir, "--approval-ttl", "3s")
	u := s.user("u")
	id := u.pending("jobs_invite", invite, "1")
	s.user("u", "approver").call("approval_decide", approve, id) // in time or not
	eventually(t, "the expiry", func() bool { return u.ok("approval_status", `{"approval_id":%q}`, id).text("status") == "expired" })
	equal(t, "whether the same id is asked again", u.pending("jobs_invite", invite, "1") == id, false)
}

func TestAnOwnerMakesAToolAutomatic(t *testing.T) {
	t.Parallel()
	p := newProduct(t).tool("jobs_invite", "POST /jobs/{job_id}/invite", "external").tool("jobs_pay", "POST /jobs/{job_id}/pay", "external")
	s := dev(t, "--tools", p.dir)
	u, owner := s.user("u"), s.user("u", "approver")
	const rule = `{"tool":"jobs_invite","argument":"job_id","value":"7","automatic":%t}`
	owner.ok("approval_automate", rule, true)
	u.ok("jobs_invite", invite, "7")
	u.pending("jobs_invite", invite, "77")
	u.pending("jobs_pay", invite, "7")
	s.user("v").pending("jobs_invite", invite, "7")
	owner.ok("approval_automate", rule, false)
	u.pending("jobs_invite", invite, "7")

	owner.ok("approval_automate", `{"tool":"jobs_pay","automatic":true}`)
	u.ok("jobs_pay", invite, "8")
	owner.refused("INVALID_ARGUMENTS", "approval_automate", `{"tool":"book","automatic":true}`)
}

// saveCard pays for a trip with a card that is then the user's only saved one.
func (a agent) saveCard(number string) string {
	a.Helper()
	cart := a.trip(a.hotel())
	a.ok("book", `{"create":{"trip_id":%q,"save_card":true}}`, cart.text("trip_id"))
	o := a.book(cart)
	a.pay(o.link, number)
	o.await("confirmed")
	card := a.ok("payment_methods_list", "{}").at("payment_methods.0")
	equal(a, "the card", card.text("brand")+card.text("last4"), "visa"+number[12:])
	return card.text("payment_method_id")
}

const bookWithCard = `{"create":{"trip_id":%q,"payment_method_id":%q}}`

func (a agent) savedCardTrip() doc {
	a.Helper()
	return a.ok("trip", `{"trip_id":%q,"payment_type":"saved_card"}`, a.trip(a.flight()).text("trip_id"))
}

func (a agent) approveAndBook(user string, cart doc, card string) order {
	a.Helper()
	a.user(user, "approver").ok("approval_decide", approve, a.pending("book", bookWithCard, cart.text("trip_id"), card))
	return order{agent: a, cart: cart, id: a.ok("book", bookWithCard, cart.text("trip_id"), card).text("pending_booking.id")}
}

func TestASavedCardIsChargedOnlyTheApprovedTotal(t *testing.T) {
	everywhere(t, func(s *stack) {
		u, v := s.user("u"), s.user("v")
		card, cart := u.saveCard(goodCard), u.savedCardTrip()
		equal(s, "a stranger's cards", v.ok("payment_methods_list", "{}").text("payment_methods"), "[]")
		v.refused("NOT_FOUND", "book", bookWithCard, v.savedCardTrip().text("trip_id"), card)

		asked := u.call("book", bookWithCard, cart.text("trip_id"), card)
		contains(s, asked.text("result.draft.summary"), cart.text("total"), "4242")
		s.user("u", "approver").ok("approval_decide", approve, asked.text("result.approval_id"))
		cart = u.ok("trip", `{"trip_id":%q,"add_item":{"trip_item_token":%q}}`, cart.text("trip_id"), u.hotel())

		s.fault("payment.charge", "lose_reply")
		o := u.approveAndBook("u", cart, card) // the edit needs a new approval
		o.await("confirmed")
		s.wantLedger(o.id, bothOrdered, cart.text("total"))

		s.fault("flight.quote", "price_rise")
		dearer := u.approveAndBook("u", u.savedCardTrip(), card)
		contains(s, dearer.await("awaiting_payment").text("checkout_session.url"), "http")
		s.wantLedger(dearer.id, "| open")
	})
}

func TestASavedCardThatNeedsAuthenticationFallsBackToALink(t *testing.T) {
	everywhere(t, func(s *stack) {
		u := s.user("u")
		card := u.saveCard("4000002760003184")
		o := u.approveAndBook("u", u.savedCardTrip(), card)
		o.link = o.await("awaiting_payment").text("checkout_session.url")
		o.payUntil("confirmed")
		s.wantLedger(o.id, "flight confirmed | expired, captured %s", o.cart.text("total"))
	})
}
