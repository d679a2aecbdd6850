package liteapi

import (
	"cmp"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
)

type wirePolicy struct {
	Tag   string `json:"refundableTag"`
	Steps []struct {
		wireAmount
		From string `json:"cancelTime"`
		Type string `json:"type"`
	} `json:"cancelPolicyInfos"`
}

// readPolicies merges the rooms' policies into the stay's, which is refundable only if they all are.
func readPolicies(policies []wirePolicy, cost money.Money) (refundable *bool, merged []travel.Penalty, ok bool) {
	switch {
	case slices.ContainsFunc(policies, func(p wirePolicy) bool { return p.Tag == "NRFN" }):
		return new(false), nil, true
	case slices.ContainsFunc(policies, func(p wirePolicy) bool { return p.Tag != "RFN" || len(p.Steps) == 0 }):
		return nil, nil, true
	}
	rooms := make([][]travel.Penalty, len(policies))
	for i, policy := range policies {
		for _, step := range policy.Steps {
			amount, priced := step.read()
			from, timed := readTime(step.From)
			if !priced || !timed || amount.Currency != cost.Currency || cmp.Or(step.Type, "amount") != "amount" {
				return nil, nil, false
			}
			rooms[i] = append(rooms[i], travel.Penalty{From: from, Amount: amount})
		}
	}
	merged = slices.Concat(rooms...)
	slices.SortFunc(merged, func(a, b travel.Penalty) int { return a.From.Compare(b.From) })
	merged = slices.CompactFunc(merged, func(a, b travel.Penalty) bool { return a.From.Equal(b.From) })
	for i, step := range merged {
		var kept int64
		for _, room := range rooms {
			kept += keptAt(room, step.From)
		}
		merged[i].Amount.Minor = min(kept, cost.Minor)
	}
	return new(true), merged, true
}

// keptAt is the highest penalty that has begun by a time, in minor units.
func keptAt(penalties []travel.Penalty, at time.Time) (kept int64) {
	for _, penalty := range penalties {
		if !penalty.From.After(at) {
			kept = max(kept, penalty.Amount.Minor)
		}
	}
	return kept
}

// readTime is in GMT. A bare date is its start, the earliest that it can mean.
func readTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateTime, time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}
