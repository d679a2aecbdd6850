package monitor

import (
	"context"
	"maps"
	"slices"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/projections"
)

// Funnel follows the searches made, trips started and bookings opened in a window, as they stand now.
type Funnel struct {
	Stages []Count `json:"stages"`
	// Losses count the failed and cancelled bookings by reason, and the items lost of partly confirmed ones.
	Losses []Count  `json:"losses"`
	Money  []Earned `json:"money"`
}

// Earned is net of refunds. The margin is before card fees.
type Earned struct {
	Currency string `json:"currency"`
	Revenue  string `json:"revenue"`
	Margin   string `json:"margin"`
}

func (m Monitor) funnel(ctx context.Context, w Window, calls period) (Funnel, error) {
	var searches, trips int64
	for _, tool := range []string{"flight_search", "hotel_search"} {
		searches += calls.of(tool).Calls - calls.of(tool).Failed
	}
	if err := m.DB.QueryRow(ctx, `SELECT count(*) FROM trips WHERE started_at >= $1 AND started_at < $2`, w.args()...).Scan(&trips); err != nil {
		return Funnel{}, err
	}
	type group struct {
		status                          booking.Status
		reason, currency                string
		reached, count, revenue, margin int64
	}
	groups, err := sqldb.Collect(ctx, m.DB, func(g *group) []any {
		return []any{&g.status, &g.reason, &g.currency, &g.reached, &g.count, &g.revenue, &g.margin}
	}, `SELECT status, reason, currency, reached, count(*), sum(revenue), sum(margin) FROM bookings
		WHERE opened_at >= $1 AND opened_at < $2 GROUP BY status, reason, currency, reached`, w.args()...)

	stages := []Count{{"searches", searches}, {"trips", trips}, {"bookings", 0}, {"checkouts", 0}, {"paid", 0}, {"confirmed", 0}}
	losses, revenue, margin := map[string]int64{}, map[string]int64{}, map[string]int64{}
	for _, g := range groups {
		for stage := range min(g.reached, projections.ReachedOrder) + 1 {
			stages[2+stage].Count += g.count
		}
		if g.reason != "" {
			losses[string(g.status)+": "+g.reason] += g.count
		}
		revenue[g.currency] += g.revenue
		margin[g.currency] += g.margin
	}
	funnel := Funnel{Stages: stages, Losses: mostFirst(losses), Money: []Earned{}}
	for _, currency := range slices.Sorted(maps.Keys(revenue)) {
		funnel.Money = append(funnel.Money, Earned{
			currency, money.Money{Minor: revenue[currency], Currency: currency}.Decimal(), money.Money{Minor: margin[currency], Currency: currency}.Decimal(),
		})
	}
	return funnel, err
}
