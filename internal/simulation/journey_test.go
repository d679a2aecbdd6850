package simulation

import (
	"fmt"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
)

const (
	goodCard          = "4242424242424242"
	decliningCard     = "4000000000000002"
	disputedCard      = "4000000000000259"
	slowRefundCard    = "4000000000007726"
	failingRefundCard = "4000000000005126"
	challengedCard    = "4000002760003184" // once saved, it needs its holder

	createBooking = `{"create":{"trip_id":%q%s}}`
	readBooking   = `{"status":{"booking_id":%q,"wait_seconds":%d}}`
	previewCancel = `{"preview":{"booking_id":%q%s}}`
	commitCancel  = `{"commit":{"quote_id":%q,"acknowledged_refund":%q}}`
	decide        = `{"approval_id":%q,"decision":%q}`
	people        = `"upsert_travelers":{"travelers":[{"first_name":"Ada","last_name":"Name%c","passenger_type":"adult","date_of_birth":"1970-04-12",` +
		`"gender":"female","passport_number":"PX7654321","passport_country":"GB","passport_expiry":"2099-01-01"}],` +
		`"contact":{"email":"ada@example.com","phone":"+442079460123"}}`
)

var carts = [][]travel.Kind{{travel.KindFlight}, {travel.KindHotel}, {travel.KindHotel, travel.KindFlight}}

// journey is one trip, and all that its traveler asked for, agreed to and was told.
type journey struct {
	*traveler
	trip                  string
	editsSent, editsAcked int
	// approved are the totals that the owner let us charge to a saved card, and how often.
	approved map[string]int
	// By booking. accepted has the refund that was agreed to, by booking and item.
	offered  map[string]offer
	told     map[string]answer
	accepted map[string]string
}

type offer struct {
	total    string
	deadline time.Time
}

func (t *traveler) travel() {
	for range tripsPerUser {
		time.Sleep(between(t.whim, 0, 5*time.Second))
		j := &journey{traveler: t, approved: map[string]int{}, offered: map[string]offer{}, told: map[string]answer{}, accepted: map[string]string{}}
		j.fill()
		t.turn(t.user + " notes")
		t.journeys = append(t.journeys, j)
		method := j.chooseMethod()
		for again := true; again && j.trip != ""; {
			again = !j.bookOnce(method) && t.sometimes(60)
		}
	}
}

func (j *journey) prepareEdit(members string) func() answer {
	j.editsSent++
	send := j.prepare(j.token(), "trip", `{"trip_id":%q,%s}`, j.trip, members)
	return func() answer {
		a := send()
		if a.OK {
			j.trip = a.TripID
			j.editsAcked++
		}
		return a
	}
}

func (j *journey) rename() func() answer {
	return j.prepareEdit(fmt.Sprintf(people, 'a'+j.editsSent%26))
}

func (j *journey) fill() {
	for i, token := range j.search(carts[j.whim.IntN(len(carts))]...) {
		members := fmt.Sprintf(`"add_item":{"trip_item_token":%q}`, token)
		if i == 0 {
			members += "," + fmt.Sprintf(people, 'z')
		}
		j.prepareEdit(members)()
	}
}

// chooseMethod returns the members of book's create that say how to pay.
func (j *journey) chooseMethod() string {
	if !j.sometimes(30) {
		return ""
	}
	cards := j.call("payment_methods_list", "{}").Cards
	if len(cards) == 0 {
		return `,"save_card":true`
	}
	j.prepareEdit(`"payment_type":"saved_card"`)()
	return fmt.Sprintf(`,"payment_method_id":%q`, cards[0].ID)
}

// bookOnce reports whether anything was booked.
func (j *journey) bookOnce(method string) bool {
	created := j.create(method)
	id := created.Pending.ID
	if id == "" {
		return false
	}
	j.told[id] = created
	if j.sometimes(10) {
		j.intrude(id)
	}
	page, total := created.Checkout, created.Pending.Total
	if page == nil {
		status := j.follow(id)
		page, total = status.Checkout, status.Booking.Totals.Quoted
	}
	if page != nil {
		j.offered[id] = offer{total, page.ExpiresAt}
		if !j.meetPage(id, page.URL, page.ExpiresAt, method != "") {
			return false
		}
	}
	booked := j.follow(id).Booking.Booked
	if len(booked) > 0 && j.sometimes(25) {
		j.cancel(id, booked)
		if page != nil && j.sometimes(50) {
			j.atBank(page.URL+"/settle-refunds", "")
		}
	}
	return len(booked) > 0
}

func (j *journey) create(method string) answer {
	create := func() func() answer { return j.prepare(j.token(), "book", createBooking, j.trip, method) }
	var a answer
	switch roll := j.whim.IntN(100); {
	case roll < 10:
		j.count("race: two bookings")
		a, _ = together(create(), create())
	case roll < 15:
		j.count("race: booking and edit")
		a, _ = together(create(), j.rename())
	default:
		a = create()()
	}
	if a.Approval == "" {
		return a
	}
	if j.sometimes(20) {
		j.asStranger(toolbus.RoleApprover, "approval_decide", decide, a.Approval, "approve")
	}
	decision := "decline"
	if j.sometimes(85) {
		decision = "approve"
		j.approved[a.Draft.Arguments.Total]++
	}
	j.count("approval: " + decision)
	j.prepare(j.user+".approver.", "approval_decide", decide, a.Approval, decision)()
	a, _ = together(create(), create())
	return a
}

// meetPage reports whether the traveler goes on to ask what happened.
func (j *journey) meetPage(id, url string, deadline time.Time, saving bool) bool {
	card := []string{disputedCard, slowRefundCard, slowRefundCard, failingRefundCard, failingRefundCard, goodCard}[min(j.whim.IntN(40), 5)]
	if saving && j.sometimes(25) {
		card = challengedCard
	}
	delay := between(j.whim, 0, 30*time.Millisecond)
	pay := func() answer {
		time.Sleep(delay)
		return answer{OK: j.atBank(url, card)}
	}
	switch roll := j.whim.IntN(100); {
	case roll < 3:
		return false
	case roll < 10:
		j.count("race: payment and deadline")
		time.Sleep(time.Until(deadline) + between(j.whim, -100*time.Millisecond, 200*time.Millisecond))
		pay()
	case roll < 18:
		j.count("race: payment and edit")
		together(pay, j.rename())
	case roll < 24:
		j.count("race: payment and cancellation")
		together(pay, j.prepareCancel(id, ""))
	case roll < 27:
		j.atBank(url, decliningCard)
		pay()
	case roll < 29:
		pay()
		time.Sleep(delay * 5)
		j.atBank(url+"/lapse", "")
	default:
		pay()
	}
	return true
}

func (j *journey) follow(id string) (a answer) {
	for range 4 {
		if a = j.call("book", readBooking, id, 25); a.Booking.Status != booking.Pricing && a.Booking.Status != booking.Processing {
			break
		}
	}
	if !a.OK {
		j.broken(nothingLost, id, "its status was refused with %s", a.Code)
	}
	j.told[id] = a
	return a
}

// cancel commits two previews at once, which may name the same item.
func (j *journey) cancel(id string, booked []string) {
	first := j.prepareCancel(id, fmt.Sprintf(`,"item_ids":[%q]`, booked[0]))
	if j.sometimes(50) {
		first()
		return
	}
	j.count("race: two cancellations")
	together(first, j.prepareCancel(id, ""))
}

// prepareCancel previews, and returns the commit.
func (j *journey) prepareCancel(id, items string) func() answer {
	preview := j.call("booking_cancel", previewCancel, id, items)
	if !preview.OK {
		return func() answer { return preview }
	}
	for _, item := range preview.Items {
		j.accepted[id+item.ID] = orUnknown(item.Refund)
	}
	if j.sometimes(10) {
		j.asStranger(toolbus.RoleTraveler, "booking_cancel", commitCancel, preview.QuoteID, orUnknown(preview.Refund))
	}
	return j.prepare(j.token(), "booking_cancel", commitCancel, preview.QuoteID, orUnknown(preview.Refund))
}

func (j *journey) intrude(id string) {
	attempts := [][2]string{
		{"trip", fmt.Sprintf(`{"trip_id":%q}`, j.trip)},
		{"trip", fmt.Sprintf(`{"trip_id":%q,`+people+`}`, j.trip, 'x')},
		{"trip", fmt.Sprintf(`{"copy_travelers_from":%q}`, j.trip)},
		{"book", fmt.Sprintf(createBooking, j.trip, "")},
		{"book", fmt.Sprintf(readBooking, id, 0)},
		{"booking_cancel", fmt.Sprintf(previewCancel, id, "")},
	}
	attempt := attempts[j.whim.IntN(len(attempts))]
	j.asStranger(toolbus.RoleTraveler, attempt[0], "%s", attempt[1])
}

func (j *journey) asStranger(role, tool, format string, args ...any) {
	j.count("stranger: " + tool)
	if a := j.prepare("stranger."+role+".", tool, format, args...)(); a.Code != "NOT_FOUND" {
		j.broken(nobodyElse, j.trip, "a stranger's %s %s got %+v", tool, fmt.Sprintf(format, args...), a)
	}
}
