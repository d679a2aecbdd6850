package trips

import (
	"net/mail"
	"strings"

	"github.com/nyaruka/phonenumbers"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
)

// ContactInput is how suppliers reach the party.
type ContactInput struct {
	Email string `json:"email,omitempty"`
	Phone Phone  `json:"phone,omitempty" doc:"With its country code, such as +442079460000."`
}

// Phone is a number in E.164, or noNumber.
type Phone string

const noNumber Phone = "no number"

// UnmarshalText needs the country code, since guessing one would reach a stranger.
func (p *Phone) UnmarshalText(text []byte) error {
	phone := strings.TrimSpace(string(text))
	if rest, dialledAbroad := strings.CutPrefix(phone, "00"); dialledAbroad {
		phone = "+" + rest
	}
	if number, err := phonenumbers.Parse(phone, ""); err == nil && phonenumbers.IsValidNumber(number) {
		*p = Phone(phonenumbers.Format(number, phonenumbers.E164))
	} else if phone != "" {
		*p = noNumber
	}
	return nil
}

func (c ContactInput) check(p *toolbus.Problems, path string) {
	if email := strings.TrimSpace(c.Email); email != "" {
		parsed, err := mail.ParseAddress(email)
		if err != nil || parsed.Address != email || !strings.Contains(email[strings.LastIndex(email, "@"):], ".") {
			p.Add(path+".email", "is not an email address such as name@example.com; ask the traveler for it again")
		}
	}
	if c.Phone == noNumber {
		p.Add(path+".phone", "is not a number that can be dialled; ask the traveler for it with + and the country code, such as +442079460000")
	}
}

func (c ContactInput) contact() travel.Contact {
	return travel.Contact{Email: strings.TrimSpace(c.Email), Phone: string(c.Phone)}
}
