package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// tally writes a row for each event, in a way that fails if it is committed twice.
func tally(during func()) Projection {
	return Projection{Name: "tally", Page: 3, Project: func(_ context.Context, events []eventlog.Event) (rows []sqldb.Statement, _ error) {
		during()
		for _, e := range events {
			rows = append(rows, sqldb.SQL(`INSERT INTO call_streams (stream, day) VALUES ($1, '')`, e.Position.String()))
		}
		return rows, nil
	}}
}

func nothing() {}

func (n node) note(count int) {
	n.changeTrip("ana", n.name, noon, slices.Repeat([]trip.Event{&trip.Noted{}}, count)...)
}

func (n node) wantTally(want int) {
	n.t.Helper()
	var got int
	if err := n.db.QueryRow(n.t.Context(), `SELECT count(*) FROM call_streams`).Scan(&got); got != want {
		n.t.Errorf("the projection has %d events, want %d: %v", got, want, err)
	}
}

// holdUntil moves the end of the present hold, in place of a clock.
func (n node) holdUntil(offset time.Duration) {
	must(n.db.Write(n.t.Context(), `UPDATE checkpoints SET held_until = $1`, time.Now().Add(offset).UnixMicro()))
}

func (n node) followOnce(r *Runner) { must(r.step(n.t.Context(), r.follow)) }

func TestRacingNodesCommitEachEventOnce(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		var racers sync.WaitGroup
		for _, n := range []node{a, b} {
			r := n.runner(tally(nothing))
			racers.Go(func() {
				for range 15 {
					n.note(4)
					if err := r.CatchUp(t.Context()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		racers.Wait()
		a.wantTally(120)
	})
}

func TestCatchUpGoesOnAfterLosingToANodeThatReadLess(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		slow := tally(nothing)
		slow.Page = 1
		rival := b.runner(slow)
		a.note(2)
		must(0, a.runner(tally(sync.OnceFunc(func() { b.followOnce(rival) }))).CatchUp(t.Context()))
		a.wantTally(2)
	})
}

func TestCatchUpEndsOnceAnyNodeHasPassedItsStart(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		rival, tries := b.runner(tally(nothing)), 0
		a.note(1)
		must(0, a.runner(tally(func() { // the rival wins every time, and the log keeps growing
			if tries++; tries < 10 {
				must(0, rival.CatchUp(t.Context()))
				b.note(1)
			}
		})).CatchUp(t.Context()))
		if tries != 1 {
			t.Errorf("it tried %d times", tries)
		}
	})
}

func TestANodeTakesOverOnlyFromASilentHolder(t *testing.T) {
	onTwoNodes(t, func(_ *testing.T, a, b node) {
		holder, other := a.runner(tally(nothing)), b.runner(tally(nothing))
		a.note(1)
		a.followOnce(holder)
		a.note(1)
		a.holdUntil(time.Hour)
		b.followOnce(other)
		b.wantTally(1)
		a.holdUntil(-time.Second)
		b.followOnce(other)
		b.wantTally(2)
	})
}

func TestOneNodeProjectsTheFirstEventAfterAQuietSpell(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		other := b.runner(tally(func() { t.Error("both nodes were given the page") }))
		a.note(1)
		a.followOnce(a.runner(tally(func() { b.followOnce(other) })))
		a.wantTally(1)
	})
}

func TestLagIsTheAgeOfTheOldestUnseenEvent(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		r := b.runner(tally(nothing))
		a.note(1)
		a.changeTrip("ana", "later", noon.Add(time.Hour), &trip.Noted{})
		if least := time.Since(noon); must(r.Lag(t.Context())) < least {
			t.Errorf("the lag is under %s", least)
		}
		must(0, r.CatchUp(t.Context()))
		if lag := must(r.Lag(t.Context())); lag != 0 {
			t.Errorf("the lag is %s after catching up", lag)
		}
	})
}

func TestAnnouncementsStartNowAndOutlastAFailedDelivery(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		a.changeBooking("old", noon, opened("old"))
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		var deliveries []string
		r := b.runner(Announcements("out", b.Streams, func(_ context.Context, list []Announcement) error {
			for _, each := range list {
				deliveries = append(deliveries, fmt.Sprint(each.ID, " ", each.Status))
			}
			if len(deliveries) == len(list) {
				return errors.New("the receiver is down")
			}
			stop()
			return nil
		}))
		a.changeBooking("new", noon, opened("new"), &booking.Noted{}, &booking.StatusChanged{Status: booking.Failed})
		r.Run(ctx, slog.New(slog.DiscardHandler))
		if want := slices.Repeat([]string{"new_1 pricing", "new_3 failed"}, 2); !slices.Equal(deliveries, want) {
			t.Errorf("delivered %q, want %q", deliveries, want)
		}
	})
}

func TestAStatusWaitEndsWhenAnotherNodeChangesTheBooking(t *testing.T) {
	onTwoNodes(t, func(t *testing.T, a, b node) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var follower sync.WaitGroup
		defer follower.Wait()
		defer stop()
		follower.Go(func() { b.WakeOnChanges(ctx, b.store) })
		a.changeBooking("1", noon, opened("1"))
		fail := sync.OnceFunc(func() { a.changeBooking("1", noon, &booking.StatusChanged{Status: booking.Failed}) })
		_, err := b.Bookings.Await(ctx, "1", Booking{}, time.Hour, func(f Booking) bool {
			if f.Revision == 1 {
				fail()
			}
			return f.State.Status == booking.Failed
		})
		if err != nil {
			t.Error(err)
		}
	})
}
