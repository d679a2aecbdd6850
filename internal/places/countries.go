package places

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// otherCountryNames is a model-labelled list of names in use beside those of GeoNames.
const otherCountryNames = `AE UAE|BN Brunei Darussalam|CD DR Congo|CD Congo (Dem. Rep.)|CD Congo-Kinshasa|CG Congo|CG Congo-Brazzaville|
CI Côte d'Ivoire|CI Ivory Coast|CV Cape Verde|CV Cabo Verde|CZ Czech Republic|CZ Czechia|DE Deutschland|ES España|GB UK|GB Great Britain|
GB Britain|GB England|GB Scotland|GB Wales|GB Northern Ireland|IT Italia|KR Korea|KR Republic of Korea|MK Macedonia|MM Burma|MO Macau|
NL Holland|PS Palestine|PS Palestinian Territories|RU Russian Federation|SZ Swaziland|TL East Timor|TR Türkiye|TR Turkey|
US United States of America|VA Vatican City|VA Holy See|XK KOS|XK RKS`

var countryByName = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for code, row := range countryRows() {
		f := strings.Split(row, "\t")
		codes[countryKey(code)], codes[countryKey(f[5])], codes[countryKey(f[6])] = code, code, code
	}
	for entry := range strings.SplitSeq(otherCountryNames, "|") {
		code, name, _ := strings.Cut(strings.TrimSpace(entry), " ")
		codes[countryKey(name)] = code
	}
	return codes
})

func countryKey(name string) (key string) {
	for _, word := range Words(name) {
		if word != "the" && word != "and" {
			key += word
		}
	}
	if key == "" {
		return Fold(name) // AND is Andorra
	}
	return key
}

// Country gives the alpha-2 code for an English name or a code of two or three letters.
func (w World) Country(text string) (string, bool) {
	if w.IsCountry(text) {
		return text, true
	}
	code, found := countryByName()[countryKey(text)]
	return code, found
}

// Countries lists the alpha-2 codes in order.
func (World) Countries() []string { return slices.Sorted(maps.Keys(countryRows())) }
