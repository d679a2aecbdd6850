package importer

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
)

var (
	world places.World

	spacing = strings.NewReplacer(" ", "", "'", "", "’", "", "−", "-")
	// grouped has thousands marked by one sign, and perhaps decimals by the other.
	grouped   = regexp.MustCompile(`^-?[1-9]\d{0,2}(?:(,\d{3})+(?:\.\d+)?|(\.\d{3})+(?:,\d+)?)$`)
	ambiguous = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
)

// decimal rewrites a number with a decimal point and no grouping. A lone sign before three
// digits is read as a decimal sign.
func decimal(text string) string {
	text = spacing.Replace(text)
	if strings.Count(text, ",")+strings.Count(text, ".") > 1 && grouped.MatchString(text) {
		text = strings.ReplaceAll(text, text[strings.IndexAny(text, ".,"):][:1], "")
	}
	return strings.Replace(text, ",", ".", 1)
}

// number is 0 for an empty cell.
func (r *row) number(column string, least, most float64) float64 {
	if r.text(column) == "" {
		return 0
	}
	value, err := strconv.ParseFloat(decimal(r.text(column)), 64)
	if err != nil || !(least <= value && value <= most) {
		r.fail(column, "is not a number from %v to %v", least, most)
	}
	return value
}

// count is 0 for an empty cell.
func (r *row) count(column string, most int) int {
	text := spacing.Replace(r.text(column))
	if ambiguous.MatchString(text) && most >= 1000 {
		text = strings.NewReplacer(".", "", ",", "").Replace(text)
	}
	whole, fraction, _ := strings.Cut(decimal(text), ".")
	value, err := strconv.Atoi(whole)
	if text != "" && (err != nil || value < 0 || value > most || strings.Trim(fraction, "0") != "") {
		r.fail(column, "is not a whole number from 0 to %d", most)
	}
	return value
}

func (r *row) amount(column, currency string) money.Money {
	text := spacing.Replace(r.text(column))
	if digits, _ := money.Digits(currency); digits != 3 && ambiguous.MatchString(text) {
		r.fail(column, "may have thousands or decimals: write it without a thousands separator, with at most %d decimals", digits)
	}
	amount, err := money.Parse(decimal(text), currency)
	if err != nil || amount.Minor == 0 {
		r.fail(column, "is not a positive amount of %s, such as 412.50", currency)
	}
	return amount
}

// timeLayouts leave out 01/02/2030, which is another day in another country.
var timeLayouts = []string{
	time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02 15:04", "2006/1/2", "2006-1-2", "20060102",
	"2.1.2006", "2.1.2006 15:04", "2.1.2006 15:04:05", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006",
}

// instant is zero for an empty cell. A time without an offset is UTC.
func (r *row) instant(column string) (t time.Time) {
	text := r.text(column)
	if text == "" {
		return t
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 2000 && t.Year() < 2100 {
			return t
		}
	}
	r.fail(column, "is not a date that can be read only one way: write it as YYYY-MM-DD")
	return t
}

func (r *row) date(column string) travel.Date {
	if t := r.instant(column); !t.IsZero() {
		return travel.DateOf(t)
	}
	return ""
}

// clock is HH:MM, or empty.
func (r *row) clock(column string) string {
	text := strings.ToUpper(r.text(column))
	if text == "" {
		return ""
	}
	for _, layout := range []string{"15:04", time.TimeOnly, "3:04 PM", "3:04:05 PM", time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Format("15:04")
		}
	}
	r.fail(column, "is not a local time such as 09:30")
	return ""
}

func (r *row) country(column string) string {
	code, found := world.Country(r.text(column))
	if !found {
		r.fail(column, "is not a country's English name or ISO 3166 code")
	}
	return code
}
