package importer

import (
	"io"
	"iter"
	"strconv"

	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/projections"
)

var (
	visaColumns = columns{required: 3, names: [][]string{
		{"passport", "passport_country"}, {"destination", "destination_country"}, {"requirement"},
	}}
	// requirements are keyed by their folded spellings.
	requirements = map[string]string{
		"visafree": projections.VisaFree, "visaonarrival": "visa_on_arrival", "eta": "eta", "evisa": "e_visa",
		"visarequired": "visa_required", "noadmission": "no_admission",
	}
)

// Visas reads a table with a row for each passport and destination. A requirement is in words,
// or the days allowed without a visa, or -1 for the passport's own country.
func Visas(file io.Reader) iter.Seq2[projections.VisaRule, error] {
	seen := map[[2]string]projections.VisaRule{}
	return rows(file, visaColumns, func(r *row) (rule projections.VisaRule) {
		r.needs("passport", "destination", "requirement")
		rule.Passport, rule.Destination = r.country("passport"), r.country("destination")
		switch days, err := strconv.ParseFloat(decimal(r.text("requirement")), 64); {
		case days == -1 && rule.Passport == rule.Destination:
			rule.Requirement = "own_country"
		case err == nil && days > 0:
			rule.Requirement, rule.Days = projections.VisaFree, r.count("requirement", 999)
		default:
			if rule.Requirement = requirements[places.Fold(r.text("requirement"))]; rule.Requirement == "" {
				r.fail("requirement", "is not a number of days, visa free, visa on arrival, eta, e-visa, visa required or no admission")
			}
		}
		pair := [2]string{rule.Passport, rule.Destination}
		if earlier, repeated := seen[pair]; repeated && earlier != rule {
			r.fail("requirement", "contradicts an earlier row for %s and %s", rule.Passport, rule.Destination)
		}
		seen[pair] = rule
		return rule
	})
}
