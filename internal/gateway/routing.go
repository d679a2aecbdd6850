package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/waybill/waybill/toolbus"
)

var builtInDomains = map[string]string{
	toolbus.DomainSearch:      "Finding flights, hotels, dates and destinations, with prices.",
	toolbus.DomainBooking:     "Filling a trip with offers and travelers, paying for it and following the booking.",
	toolbus.DomainInformation: "Facts that help to choose: details of an offer, airports, weather, visas, exchange rates and other tools.",
	toolbus.DomainManagement:  "The user's existing trips, cancellations, saved cards and approvals.",
	toolbus.DomainOperations:  "Finding and mending the stuck bookings of all users.",
}

type domainEntry struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Tools       []toolEntry `json:"tools"`
}

type toolEntry struct {
	Name        string              `json:"name"`
	Summary     string              `json:"summary"`
	SideEffects toolbus.SideEffects `json:"side_effects"`
}

// listDomains gives a supervisor enough to route a request, without the schemas.
func (g *gateway) listDomains(w http.ResponseWriter, r *http.Request) {
	caller, ok := g.authenticate(w, r)
	if !ok {
		return
	}
	var domains []domainEntry
	for _, spec := range g.Registry.For(caller, "") {
		i := slices.IndexFunc(domains, func(d domainEntry) bool { return d.Name == spec.Domain })
		if i < 0 {
			description := cmp.Or(g.Domains[spec.Domain], builtInDomains[spec.Domain], "Tools for "+strings.ReplaceAll(spec.Domain, "_", " ")+".")
			i, domains = len(domains), append(domains, domainEntry{Name: spec.Domain, Description: description})
		}
		domains[i].Tools = append(domains[i].Tools, toolEntry{spec.Name, spec.Summary(), spec.SideEffects})
	}
	writeJSON(w, http.StatusOK, map[string]any{"domains": domains})
}

func (g *gateway) guardReply(w http.ResponseWriter, r *http.Request) {
	caller, ok := g.authenticate(w, r)
	if !ok || refusedEncoding(w, r) {
		return
	}
	var reply struct {
		Text *string `json:"text"`
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, toolbus.MaxArgumentBytes)).Decode(&reply)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeError(w, &toolbus.Error{Code: toolbus.CodeTooLarge, Message: "The body is over 256 KiB.", Next: "Guard the reply in parts."})
		return
	}
	if err != nil || reply.Text == nil {
		writeError(w, &toolbus.Error{Code: toolbus.CodeInvalidArguments, Message: "The body is not a JSON object with text.", Next: `Send {"text": "…"}.`})
		return
	}
	text, found := toolbus.Guard(*reply.Text, g.Registry.For(caller, ""))
	writeJSON(w, http.StatusOK, map[string]any{"text": text, "found": found})
}
