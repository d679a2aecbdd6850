package tools

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
)

// Locate resolves a traveler's words for a place, or refuses with what they may have meant.
func Locate(places ports.Places, text, country string) (travel.Area, error) {
	areas, sure := places.Locate(text, country)
	if sure {
		return areas[0], nil
	}
	refused := &toolbus.Error{
		Code: toolbus.CodeDestinationLowConfidence, Message: "No place of that name is known in " + cmp.Or(country, "any country") + ".",
		Next: "Check the spelling and the country, name the nearest town, or give latitude and longitude.",
	}
	var candidates []string
	for _, area := range areas {
		candidates = append(candidates, fmt.Sprintf("%s, %s (latitude %v, longitude %v)", area.Name, area.Country, area.Latitude, area.Longitude))
	}
	if candidates != nil {
		refused.Message = "It is not clear which place is meant. The candidates: " + strings.Join(candidates, "; ") + "."
		refused.Next = "Ask the traveler if unsure, then call again with one's country_code, or its latitude and longitude."
	}
	return travel.Area{}, refused
}
