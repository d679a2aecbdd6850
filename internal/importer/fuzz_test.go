package importer_test

import (
	"iter"
	"math"
	"strings"
	"testing"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/importer"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/fares"
)

func soundOrRefused[T any](t *testing.T, rows iter.Seq2[T, error], sound func(T) bool) {
	answered := false
	for row, err := range rows {
		if answered = true; err == nil && !sound(row) {
			t.Errorf("accepted %+v", row)
		}
	}
	if !answered {
		t.Error("neither a row nor an error")
	}
}

func FuzzImportsGiveSoundRowsOrAnError(f *testing.F) {
	f.Add(header + "LHR,NYC,2030-03-01,1234.50\n")
	f.Add("\uFEFFA title\nfrom;to;date;return_date;price;currency;stops\r\nlhr;jfk;01.03.2030;9 Mar 2030;\"1.234,50\";GBP;1\r\n")
	f.Add("id,name,country,latitude,longitude,stars,facility_ids\nh1,Inn,FR,48.8,2.3,4,\"[1,2]\"\nh2,Inn,FR,NaN,Inf,1e9,x\n")
	f.Add("Passport,Destination,Requirement\nNA,CI,90\nAND,CZE,E-Visa\nTR,TR,-1\n")
	f.Fuzz(func(t *testing.T, text string) {
		soundOrRefused(t, importer.Fares(strings.NewReader(text), importer.FareDefaults{Currency: "EUR"}), func(fare fares.FeedFare) bool {
			return fare.Cost.Minor > 0 && len(fare.Origin) == 3 && len(fare.Destination) == 3
		})
		soundOrRefused(t, importer.Hotels(strings.NewReader(text)), func(h travel.Listing) bool {
			return h.ID != "" && math.Abs(h.Latitude) <= 90 && math.Abs(h.Longitude) <= 180 && h.Stars <= 5 && len(h.Country) == 2
		})
		soundOrRefused(t, importer.Visas(strings.NewReader(text)), func(rule projections.VisaRule) bool {
			return len(rule.Passport) == 2 && len(rule.Destination) == 2 && rule.Requirement != "" && rule.Days >= 0
		})
	})
}
