package projections

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/trip"
)

func (n node) wantDue(work Work, at time.Time, want ...string) []Due {
	n.t.Helper()
	must(0, n.lists().Index.CatchUp(n.t.Context()))
	due := must(DueWork{n.db}.List(n.t.Context(), work, at, 10))
	if !slices.EqualFunc(due, want, func(d Due, id string) bool { return d.BookingID == id }) {
		n.t.Fatalf("%s at %s: %v, want %q", work, at.Format(time.TimeOnly), due, want)
	}
	return due
}

func TestAClaimWhoseBookingWasNeverOpenedFallsDue(t *testing.T) {
	onTwoNodes(t, func(_ *testing.T, a, b node) {
		a.changeTrip("ana", "t1", noon.Add(time.Second), withHotel("Adler"), &trip.Claimed{BookingID: "unopened"})
		a.changeBooking("opened", noon, opened("opened"))
		b.wantDue(Steps, noon)
		b.wantDue(Steps, noon.Add(time.Second+booking.TakeOverAfter), "opened", "unopened")
		b.wantDue(Polls, noon.Add(time.Hour))
	})
}

func TestOneWorkerClaimsDueWorkUntilItsTimeIsUp(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		a.changeBooking("1", noon, opened("1"))
		now, until := noon.Add(time.Minute), noon.Add(time.Hour)
		due := b.wantDue(Steps, now, "1")[0]
		var claims atomic.Int32
		var workers sync.WaitGroup
		for _, n := range slices.Repeat([]node{a, b}, 8) {
			workers.Go(func() {
				if must(DueWork{n.db}.Claim(t.Context(), Steps, due, until)) {
					claims.Add(1)
				}
			})
		}
		if workers.Wait(); claims.Load() != 1 {
			t.Errorf("%d workers claimed it", claims.Load())
		}
		b.wantDue(Steps, now)
		b.wantDue(Steps, until, "1")
	})
}

func TestAStaleWorkerCannotPutOffNewerWork(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		stale := a.changeBooking("1", noon, opened("1"))
		fresh := a.changeBooking("1", noon, &booking.Noted{})
		later := noon.Add(time.Hour)
		b.wantDue(Steps, later, "1")
		must(0, DueWork{a.db}.Reschedule(t.Context(), Steps, stale, time.Time{}))
		b.wantDue(Steps, later, "1")
		must(0, DueWork{a.db}.Reschedule(t.Context(), Steps, fresh, time.Time{}))
		b.wantDue(Steps, later)
	})
}
