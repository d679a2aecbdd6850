package projections

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/domain/trip"
)

// allTrips follows the cursor, two trips at a time.
func allTrips(t *testing.T, l Lists, q TripQuery) (ids []string) {
	for q.Limit = 2; ; {
		page, next, err := l.Trips(t.Context(), q)
		must(0, err)
		for _, each := range page {
			ids = append(ids, each.TripID)
		}
		if q.Cursor = next; next == "" {
			return ids
		}
	}
}

func TestTripsAreListedNewestFirstForTheirOwnerOnAnyNode(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		for _, id := range []string{"a", "B", "_"} { // these tie, and sort by bytes
			a.changeTrip("ana", id, noon, withHotel("Adler"))
		}
		a.changeTrip("ana", "newest", noon.Add(time.Hour), withHotel("Adler"))
		a.changeTrip("ana", "oldest", noon.Add(-time.Hour), withHotel("Adler"))
		a.changeTrip("bob", "bobs", noon, withHotel("Adler"))
		if got, want := allTrips(t, b.lists(), TripQuery{User: "ana"}), []string{"newest", "a", "_", "B", "oldest"}; !slices.Equal(got, want) {
			t.Errorf("listed %q, want %q", got, want)
		}
		_, _, err := b.lists().Trips(t.Context(), TripQuery{User: "ana", Cursor: "?", Limit: 1})
		if _, refused := errors.AsType[*refusal.Error](err); !refused {
			t.Errorf("a made-up cursor: %v", err)
		}
	})
}

func TestTripsAreFoundByWordsAndStatus(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		a.changeTrip("ana", "t1", noon, withHotel("Hôtel 100% Ré\x00el"))
		a.changeTrip("ana", "t2", noon, withHotel("Adler"), &trip.Claimed{BookingID: "b2"})
		a.changeBooking("b2", noon, opened("b2"),
			&booking.OrderConfirmed{Item: "item_1", Order: travel.Order{Reference: "QX7\x00K"}}, &booking.StatusChanged{Status: booking.Confirmed})
		lists := b.lists()
		for q, want := range map[TripQuery][]string{
			{Text: "ZURICH"}: {"t2", "t1"}, {Text: "reel hotel"}: {"t1"}, {Text: "qx7k"}: {"t2"}, {Text: "reel adler"}: nil,
			{Text: "%"}: {"t1"}, {Text: "_"}: nil, {Text: `\`}: nil, {Text: "'"}: nil,
			{Status: Draft}: {"t1"}, {Status: "confirmed"}: {"t2"}, {Status: "\x00"}: nil, {Cursor: "1.\xff"}: nil,
		} {
			q.User = "ana"
			if got := allTrips(t, lists, q); !slices.Equal(got, want) {
				t.Errorf("%+v lists %q, want %q", q, got, want)
			}
		}
	})
}

func TestTheAttentionQueueIsLongestWaitingFirst(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		for i, id := range []string{"resolved", "z", "y", "x"} {
			flags := []booking.Flag{{Reason: []string{booking.Dispute, booking.LateOrder}[i%2]}}
			a.changeBooking(id, noon.Add(time.Duration(i)*time.Minute), opened(id), &booking.AttentionChanged{Flags: flags})
		}
		lists := b.lists()
		must(0, lists.Index.CatchUp(t.Context()))
		a.changeBooking("resolved", noon, &booking.AttentionChanged{})

		first, next, err := lists.Attention(t.Context(), "", 2)
		must(0, err)
		rest, end, err := lists.Attention(t.Context(), next, 2)
		var got []string
		for _, each := range slices.Concat(first, rest) {
			got = append(got, each.BookingID)
		}
		if err != nil || end != "" || !slices.Equal(got, []string{"z", "y", "x"}) {
			t.Errorf("listed %q, then cursor %q: %v", got, end, err)
		}
		if counts := must(lists.CountFlags(t.Context())); !maps.Equal(counts, map[string]int{booking.LateOrder: 2, booking.Dispute: 1}) {
			t.Errorf("counted %v", counts)
		}
	})
}
