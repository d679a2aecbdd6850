package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/waybill/waybill/internal/importer"
)

func readFares(text string) (got string) {
	for f, err := range importer.Fares(strings.NewReader(text), importer.FareDefaults{Currency: "EUR"}) {
		if err != nil {
			return err.Error()
		}
		got += fmt.Sprint(f.Origin, " ", f.Destination, " ", f.Departs.Date(), " ", f.Cost)
	}
	return got
}

const header = "origin,destination,departure_date,price\n"

func TestAFeedReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("origin\tdestination\tdeparture_date\tprice\r\nLHR\tNYC\t2030-03-01\t1234.5\r\n")
	for _, text := range []string{
		header + "LHR,NYC,2030-03-01,1234.50",
		"\uFEFFOrigin;Destination;Departure Date;PRICE\r\nlhr; nyc ;01.03.2030;1.234,50\r\n;;;\r\n",
		"Fares for \"March\n\nnote,price,to,from,date\nx,\"1,234.50\",NYC,LHR,1 Mar 2030\n",
		wide,
		"origin,destination,date,price\rLHR,NYC,2030-03-01,1\u00a0234.5\r",
	} {
		if got := readFares(text); got != "LHR NYC 2030-03-01 1234.50 EUR" {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestWhatCouldBeMisreadIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"A title\n" + header + "\nLHR,JFK,01/02/2030,5":           `line 4: departure_date "01/02/2030"`,
		header + "LHR,JFK,2030-03-01,1.200":                       "line 2: price \"1.200\" may have thousands",
		header + "LHR,JFK,2030-03-01,12,50":                       "line 2: it has 5 values",
		header + "QQQ,JFK,2030-03-01,5\nLHR,JFK,2030-03-01,0":     "flights\nline 3: price",
		header + "LHR,JFK,2030-03-01":                             "line 2: price is empty",
		header + "LHR,JFK,2030-03-01,\"5\nLHR,JFK,2030-03-01,5\n": "line 2:",
		header + "\"" + strings.Repeat("x", 3<<20):                "over 1 MiB",
		header:                      "no rows",
		"origin,destination,date\n": "column price",
	} {
		if got := readFares(text); !strings.Contains(got, want) {
			t.Errorf("%.80q gives %s, want %s", text, got, want)
		}
	}
}

func TestVisaTablesNameCountriesInThreeWays(t *testing.T) {
	var got []string
	for rule, err := range importer.Visas(strings.NewReader("Passport,Destination,Requirement\nNA,CI,90\nAND,CZE,E-Visa\nSão Tomé & Príncipe,DR Congo,visa on arrival\nTürkiye,TR,-1\n")) {
		got = append(got, fmt.Sprint(rule, err))
	}
	if got := strings.Join(got, ""); got != "{NA CI visa_free 90} <nil>{AD CZ e_visa 0} <nil>{ST CD visa_on_arrival 0} <nil>{TR TR own_country 0} <nil>" {
		t.Error(got)
	}
}
