package information

import (
	"context"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var visaRequirements = toolbus.Tool[VisaInput, VisaResult]{
	Name: "visa_requirements",
	Description: "Look up whether a passport needs a visa for a tourist visit, in a dated table. " +
		"Use it before booking abroad, and tell the traveler its date. Do not use it for transit, work or study.",
	Domain: toolbus.DomainInformation, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: timeout, Cost: 1,
}

// VisaInput is the arguments of visa_requirements.
type VisaInput struct {
	Passport    string `json:"passport_country" doc:"ISO 3166 code or English name."`
	Destination string `json:"destination_country"`
}

// VisaResult is the result of visa_requirements.
type VisaResult struct {
	Passport    string      `json:"passport_country"`
	Destination string      `json:"destination_country"`
	Requirement string      `json:"requirement,omitempty" enum:"visa_free,visa_on_arrival,eta,e_visa,visa_required,no_admission,own_country"`
	MaxStayDays int         `json:"max_stay_days,omitempty" doc:"Without a visa."`
	AsOf        travel.Date `json:"as_of" doc:"The table's date."`
	Reason      string      `json:"reason,omitempty" doc:"Why there is no requirement."`
	tools.Closing
}

func (d desk) checkVisa(in VisaInput, p *toolbus.Problems) {
	for _, field := range [][2]string{{"passport_country", in.Passport}, {"destination_country", in.Destination}} {
		if _, known := d.Places.Country(field[1]); !known {
			p.Add(field[0], "%q is not a country's English name or ISO 3166 code, such as FR", toolbus.Clip(field[1], 40))
		}
	}
}

func (d desk) visaRequirements(ctx context.Context, call *toolbus.Call, in VisaInput) (VisaResult, error) {
	passport, _ := d.Places.Country(in.Passport)
	destination, _ := d.Places.Country(in.Destination)
	rule, asOf, err := d.Visas.Rule(ctx, passport, destination)
	if err != nil {
		return VisaResult{}, eventlog.Fault{Err: err}
	}
	result := VisaResult{
		Passport: passport, Destination: destination, Requirement: rule.Requirement, MaxStayDays: rule.Days, AsOf: asOf,
		Closing: d.Close("Rules change: have the traveler confirm with the destination's consulate."),
	}
	if rule.Requirement == "" {
		call.MarkEmpty("no_rule")
		result.Reason = "The table has no rule for that passport and destination. Do not guess one."
	}
	return result, nil
}
