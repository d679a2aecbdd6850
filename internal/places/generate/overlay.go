package main

// The lists in this file are model-labelled corrections to the packages.

// metroOverlay adds cities, or airports to cities. The airports named here come first, in this order.
var metroOverlay = map[string]metro{
	"NYC": {"New York", []string{"JFK", "EWR", "LGA"}},
	"LON": {"London", []string{"LHR", "LGW", "STN", "LTN", "LCY", "SEN"}},
	"LAX": {"Los Angeles", []string{"LAX", "BUR", "LGB", "SNA", "ONT"}},
	"MIA": {"Miami", []string{"MIA", "FLL"}},
	"LAS": {"Las Vegas", []string{"LAS"}},
	"YMQ": {"Montreal", []string{"YUL", "YHU"}},
	"BUH": {"Bucharest", []string{"OTP", "BBU"}},
	"JNB": {"Johannesburg", []string{"JNB"}},
}

// mainAirports lead their cities.
const mainAirports = `DXB EZE MEL BRU CNF GIG GRU YYZ PEK PVG TFS CDG BFS CGK YIA IKA KEF MXP FCO NGO KIX CTS
	HND ICN UVF OSL SVO ARN DSS BKK ESB IST TPE KBP ORD DFW IAH IAD`

// alsoScheduled have scheduled service although only one of the two airport packages lists
// them, or neither says so.
const alsoScheduled = `AKR CWJ DBC DTU EYK FYJ FYN GMQ HCJ HPG HSR HTT JGD JMJ JSJ KJI NLH NLT QRW QUO RDP REW
	RIZ RKZ RMZ SAG SDW SPR TWT TZA ULH WGN WSI YIC ZQZ`

// withdrawnCountries are still in GeoNames but no longer in ISO 3166-1.
const withdrawnCountries = "AN CS"
