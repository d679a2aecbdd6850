package inventory

import (
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

const maxNights = 365

// rate is a way to buy a hotel's room. Half of the hotels lack the last.
type rate struct {
	room, board string
	percent     int
	refundable  bool
	// deposit is the percentage that is kept however early the stay is cancelled.
	deposit int
}

var roomRates = [...]rate{
	{"Standard", "Room only", 100, false, 0},
	{"Standard", "Breakfast included", 124, true, 0},
	{"Superior", "Half board", 152, true, 30},
}

// stayKey is what an offer's Ref holds.
type stayKey struct {
	stamp        stamp
	till         till
	hotel        string
	rate, nights int
	checkin      travel.Date
	nationality  string
	rooms        []travel.Occupancy
}

// Hotels offers every rate of every hotel of the query.
func Hotels(query ports.HotelQuery, now time.Time) (offers []travel.Offer) {
	till, priced := newTill(query.Currency)
	nights := query.Checkin.DaysUntil(query.Checkout)
	if !priced || nights < 1 || nights > maxNights || len(query.Rooms) == 0 {
		return nil
	}
	key := stayKey{stamp: newStamp(now), till: till, nights: nights, checkin: query.Checkin, nationality: query.Nationality, rooms: query.Rooms}
	towns := towns{}
	for _, asked := range query.Hotels {
		h, found := towns.hotel(asked.ID)
		if !found || query.Checkin < travel.DateOf(now.In(h.city.Zone)) {
			continue
		}
		for key.rate = range len(roomRates) - h.number%2 {
			key.hotel = h.ID
			offers = append(offers, key.offer(h, 0))
		}
	}
	return offers
}

func (k stayKey) remake(rises int) (travel.Offer, bool) {
	h, ok := findHotel(k.hotel)
	if !ok {
		return travel.Offer{}, false
	}
	return k.offer(h, rises), true
}

func (k stayKey) offer(h hotel, rises int) travel.Offer {
	rate, checkin := roomRates[k.rate], k.checkin.In(time.UTC)
	stay := &travel.Stay{Hotel: h.Hotel, Checkin: k.checkin, Checkout: k.checkin.AddDays(k.nights), Nationality: k.nationality, Refundable: new(rate.refundable)}
	cents := 0
	for night := range k.nights {
		day := checkin.AddDate(0, 0, night)
		cents += percent(h.nightCents, weekdayPercent[(day.Weekday()+6)%7], monthPercent[day.Month()-1], rate.percent)
	}
	var cost money.Money
	adults := 0
	for _, party := range k.rooms {
		room := travel.Room{Name: rate.room + " " + roomSize(party), Board: rate.board, Occupancy: party}
		room.Cost = k.till.of(risen(percent(cents, 70+15*party.Adults+8*(len(party.ChildAges)-party.Infants())), rises))
		stay.Rooms, cost, adults = append(stay.Rooms, room), cost.Plus(room.Cost), adults+party.Adults
	}
	if h.cityTax {
		stay.DueAtHotel = []money.Money{k.till.of(100 * int(h.Stars) * adults * k.nights)}
	}
	if rate.refundable {
		stay.Penalties = k.penalties(h, cost)
	}
	return travel.Offer{Kind: travel.KindHotel, Ref: k.ref(), Cost: cost, ExpiresAt: k.stamp.time().Add(offerLife), Sandbox: true, Stay: stay}
}

func roomSize(party travel.Occupancy) string {
	return []string{"single room", "double room", "triple room", "family room"}[min(max(party.Size(), 1), 4)-1]
}

// penalties keep half from 18:00 some days before check-in, and all from 15:00 on the day.
func (k stayKey) penalties(h hotel, cost money.Money) (penalties []travel.Penalty) {
	policy := seeded(h.ID, "policy")
	year, month, day := k.checkin.In(time.UTC).Date()
	late := time.Date(year, month, day-policy.roll(1, 5), 18, 0, 0, 0, h.city.Zone)
	if deposit := roomRates[k.rate].deposit; deposit > 0 && k.stamp.time().Before(late) {
		penalties = append(penalties, travel.Penalty{From: k.stamp.time().Truncate(24 * time.Hour), Amount: cost.Share(int64(deposit), 100)})
	}
	return append(penalties,
		travel.Penalty{From: late, Amount: cost.Share(1, 2)},
		travel.Penalty{From: time.Date(year, month, day, 15, 0, 0, 0, h.city.Zone), Amount: cost})
}

func stayRefund(stay travel.Stay, paid money.Money, now time.Time) (travel.Cancellation, bool) {
	terms := travel.Cancellation{Refund: new(paid.Zero())}
	if *stay.Refundable {
		*terms.Refund = paid
	}
	for _, penalty := range stay.Penalties {
		if now.Before(penalty.From) {
			terms.ExpiresAt = penalty.From
			break
		}
		*terms.Refund = paid.Minus(penalty.Amount)
	}
	return terms, now.Before(stay.Checkout.In(time.UTC))
}

// ref reads like H0h3k9x2mq7ab-USD1US-sbFRp3k1x8c0-202703013-2c.
func (k stayKey) ref() string {
	ref := "H" + k.stamp.String() + "-" + k.till.currency + strconv.Itoa(k.rate) + k.nationality + "-" + k.hotel + "-" + dateField(k.checkin) + strconv.Itoa(k.nights)
	for _, room := range k.rooms {
		ref += "-" + partyField(room)
	}
	return ref
}

func parseStayKey(ref string) (stayKey, bool) {
	f := strings.Split(ref, "-")
	if len(f) < 5 || len(f[1]) < 4 || len(f[3]) < 9 {
		return stayKey{}, false
	}
	var r refReader
	till, ok := newTill(f[1][:3])
	key := stayKey{
		stamp: r.stamp(f[0], "H"), till: till, rate: r.number(f[1][3:4], 10, 0, len(roomRates)-1), nationality: f[1][4:],
		hotel: f[2], checkin: r.date(f[3][:8]), nights: r.number(f[3][8:], 10, 1, maxNights),
	}
	for _, room := range f[4:] {
		key.rooms = append(key.rooms, r.party(room))
	}
	return key, ok && !r.failed
}
