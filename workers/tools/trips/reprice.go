package trips

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

const repriceTimeout = time.Minute

// repriceLater brings a cart's prices up to date in the background, unless too many are under way.
// Losing the work costs nothing, since a booking prices everything again.
func (t trips) repriceLater(id string, cart trip.Trip) bool {
	select {
	case t.quoting <- struct{}{}:
	default:
		return false
	}
	go func() {
		defer func() { <-t.quoting }()
		defer t.Process.Survive(id)
		ctx, stop := context.WithTimeout(context.Background(), repriceTimeout)
		defer stop()
		for _, item := range cart.Items {
			if err := t.reprice(ctx, id, cart.Version, item); err != nil {
				t.Log.Warn("repricing a trip failed", "trip", id, "item", item.ID, "error", err)
			}
		}
	}()
	return true
}

func (t trips) reprice(ctx context.Context, id string, version int, item trip.Item) error {
	fresh, err := t.Process.Reprice(ctx, item.Offer)
	quote := &fresh
	if _, gone := errors.AsType[*ports.Refusal](err); gone {
		quote = nil
	} else if err != nil {
		return err
	}
	_, err = t.Trips.Update(ctx, id, func(current projections.Trip) (eventlog.Change[trip.Event], error) {
		return eventlog.Change[trip.Event]{Events: current.State.Reprice(version, item, quote), At: t.Now()}, tools.HasRoom(current)
	})
	return err
}
