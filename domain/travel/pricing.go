package travel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/domain/money"
)

const hundredPercent = 100_00 // in basis points

// Pricing turns suppliers' costs into travelers' prices.
type Pricing struct {
	Currency string
	// Step is the smallest chargeable amount in minor units. Prices round up to it.
	Step   int64
	Markup map[Kind]Markup
}

// Markup is a percentage of the cost, plus a fixed amount per item.
type Markup struct {
	BasisPoints int64
	Fixed       money.Money
}

var percentage = regexp.MustCompile(`^(\d{1,3})(?:\.(\d{1,2}))?%$`)

// ParseMarkup reads "flight=3%+5,hotel=10%".
func ParseMarkup(text, currency string) (map[Kind]Markup, error) {
	const form = "write it as flight=3%+5,hotel=10%"
	markups := map[Kind]Markup{}
	for part := range strings.FieldsFuncSeq(strings.ToLower(strings.ReplaceAll(text, " ", "")), func(r rune) bool { return r == ',' }) {
		name, terms, _ := strings.Cut(part, "=")
		if _, repeated := markups[Kind(name)]; repeated || Kind(name) != KindFlight && Kind(name) != KindHotel {
			return nil, fmt.Errorf("%q must name flight or hotel, once each: %s", part, form)
		}
		var markup Markup
		for term := range strings.SplitSeq(terms, "+") {
			if match := percentage.FindStringSubmatch(term); match != nil {
				points, _ := strconv.ParseInt(match[1]+(match[2] + "00")[:2], 10, 64) // five digits at most
				markup.BasisPoints += points
			} else if fixed, err := money.Parse(term, currency); err == nil {
				markup.Fixed = markup.Fixed.Plus(fixed)
			} else {
				return nil, fmt.Errorf("%q in %q is neither a percentage with up to two decimals nor an amount in %s: %s", term, part, currency, form)
			}
		}
		if markup.BasisPoints > hundredPercent {
			return nil, fmt.Errorf("%q is over 100%%: %s", part, form)
		}
		markups[Kind(name)] = markup
	}
	return markups, nil
}

// Price sets the prices of an offer and its extras. It reports false if a cost is not a
// positive amount of our currency.
func (p Pricing) Price(offer Offer) (Offer, bool) {
	if offer.Cost.Currency != p.Currency || offer.Cost.Minor <= 0 {
		return offer, false
	}
	markup := p.Markup[offer.Kind]
	offer.Price = markup.percent(offer.Cost).Plus(markup.Fixed)
	if offer.MinPrice.Currency == p.Currency && offer.MinPrice.Exceeds(offer.Price) {
		offer.Price = offer.MinPrice
	}
	offer.Price = offer.Price.Ceil(p.Step)

	offer.Extras = slices.Clone(offer.Extras)
	for i, extra := range offer.Extras {
		var ok bool
		if offer.Extras[i], ok = p.PriceExtra(extra); !ok {
			return offer, false
		}
	}
	return offer, true
}

// PriceExtra adds the flight's percentage, without its fixed amount, to a bag or a seat.
func (p Pricing) PriceExtra(extra Extra) (Extra, bool) {
	if extra.Cost.Currency != p.Currency {
		return extra, false
	}
	extra.Price = p.Markup[KindFlight].percent(extra.Cost).Ceil(p.Step)
	return extra, true
}

// percent adds the percentage, rounded up to a minor unit.
func (m Markup) percent(cost money.Money) money.Money {
	return cost.Plus(cost).Minus(cost.Share(hundredPercent-m.BasisPoints, hundredPercent))
}
