package inventory

import (
	"fmt"
	"strconv"

	"github.com/waybill/waybill/domain/travel"
)

const (
	// BagKG is what an extra bag may weigh.
	BagKG = 23

	maxExtraBags = 2
)

// Extras lists the bags and seats for sale with a flight offer. Infants get neither.
func Extras(offer travel.Offer) (extras []travel.Extra) {
	till, _ := newTill(offer.Cost.Currency)
	party, segments := offer.Flight.Party, offer.Flight.Segments()
	var everySegment []int
	for i := range segments {
		everySegment = append(everySegment, i)
	}
	for passenger := range party.Size() {
		if passenger >= party.Adults && party.ChildAges[passenger-party.Adults] < travel.SeatAge {
			continue
		}
		extras = append(extras, travel.Extra{
			Kind: travel.KindBag, Ref: fmt.Sprint("bag", passenger), Passenger: passenger, Segments: everySegment,
			Name: fmt.Sprint(BagKG, " kg checked bag"), MaxQuantity: maxExtraBags, Cost: till.of(3500 * len(offer.Flight.Slices)),
		})
		for i, segment := range segments {
			taken := seeded(segment.Number, string(travel.DateOf(segment.Departs)))
			for _, seat := range []struct{ row, cents int }{{7, 3200}, {12, 2400}, {18, 1200}, {23, 900}} {
				for _, letter := range "ABCDEF" {
					if name := strconv.Itoa(seat.row) + string(letter); taken.roll(0, 1) == 0 {
						extras = append(extras, travel.Extra{
							Kind: travel.KindSeat, Ref: fmt.Sprintf("seat%dx%dx%s", passenger, i, name), Passenger: passenger, Segments: []int{i},
							Name: name, MaxQuantity: 1, Cost: till.of(seat.cents),
						})
					}
				}
			}
		}
	}
	return extras
}
