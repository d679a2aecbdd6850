package inventory

import (
	"strconv"
	"strings"
	"sync"

	"github.com/waybill/waybill/domain/money"
)

// roughRates is how many hundredths of each currency a US dollar buys. It is model-labelled and
// only sets the magnitude of invented prices. A currency that is missing counts as a dollar.
const roughRates = `AED 367 AFN 7000 ALL 9000 AMD 39000 AOA 91000 ARS 130000 AUD 152 AWG 179 AZN 170 BAM 175
	BBD 200 BDT 12000 BHD 38 BIF 295000 BND 132 BOB 690 BRL 550 BTN 8600 BWP 1350 BYN 330 BZD 200 CAD 138
	CDF 280000 CHF 84 CLP 95000 CNY 720 COP 410000 CRC 51000 CUP 2400 CVE 9900 CZK 2200 DJF 17800 DKK 670 DOP 6000
	DZD 13300 EGP 4900 ERN 1500 ETB 13500 EUR 90 FJD 225 FKP 77 GBP 77 GEL 272 GHS 1200 GIP 77 GMD 7200 GNF 865000
	GTQ 770 GYD 20900 HKD 780 HNL 2600 HTG 13100 HUF 36000 IDR 1630000 ILS 350 INR 8600 IQD 131000
	IRR 4200000 ISK 12800 JMD 15900 JOD 71 JPY 15000 KES 12900 KGS 8700 KHR 401000 KMF 44000 KPW 90000 KRW 139000
	KWD 31 KYD 83 KZT 52000 LAK 2160000 LBP 8950000 LKR 30000 LRD 19500 LSL 1800 LYD 540 MAD 930 MDL 1720
	MGA 450000 MKD 5500 MMK 210000 MNT 355000 MOP 803 MRU 3970 MUR 4550 MVR 1540 MWK 173000 MXN 1900 MYR 430
	MZN 6400 NAD 1800 NGN 153000 NIO 3680 NOK 1030 NPR 13800 NZD 168 OMR 38 PEN 360 PGK 410 PHP 5700 PKR 28200
	PLN 380 PYG 770000 QAR 364 RON 450 RSD 10500 RUB 8500 RWF 143000 SAR 375 SBD 840 SCR 1440 SDG 60000 SEK 990
	SGD 132 SHP 77 SLE 2270 SOS 57100 SRD 3700 SSP 450000 STN 2200 SVC 875 SYP 1100000 SZL 1800 THB 3300 TJS 1000
	TMT 350 TND 300 TOP 237 TRY 4000 TTD 678 TWD 3100 TZS 260000 UAH 4150 UGX 362000 UYU 4100 UZS 1270000
	VED 15000 VES 15000 VND 2600000 VUV 12000 WST 275 XAF 59000 XCD 270 XCG 179 XOF 59000 XPF 10700 YER 24500
	ZAR 1800 ZMW 2500 ZWG 2680`

var rates = sync.OnceValue(func() map[string]int64 {
	rates, fields := map[string]int64{}, strings.Fields(roughRates)
	for i := 0; i < len(fields); i += 2 {
		rates[fields[i]], _ = strconv.ParseInt(fields[i+1], 10, 64)
	}
	return rates
})

// till turns US cents into one currency.
type till struct {
	currency       string
	minorPerDollar int64 // in hundredths
}

func newTill(currency string) (till, bool) {
	digits, ok := money.Digits(currency)
	rate := rates()[currency]
	if rate == 0 {
		rate = 100
	}
	for range digits {
		rate *= 10
	}
	return till{currency, rate}, ok
}

func (t till) of(cents int) money.Money {
	return money.Money{Minor: int64(cents) * t.minorPerDollar / 10_000, Currency: t.currency}
}

// percent applies percentages one after another.
func percent(amount int, percentages ...int) int {
	for _, p := range percentages {
		amount = amount * p / 100
	}
	return amount
}

// maxRises keeps a price that is raised without end inside an amount's range.
const maxRises = 30

func risen(cents, rises int) int {
	for range min(rises, maxRises) {
		cents = percent(cents, 110)
	}
	return cents
}
