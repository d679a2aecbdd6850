package payment

import (
	"time"

	"github.com/waybill/waybill/domain/money"
)

// Wallet is a user's place at the processor, where their saved cards are.
type Wallet struct{ CustomerID string }

// CustomerCreated gives a user their one customer.
type CustomerCreated struct {
	CustomerID string `json:"customer_id"`
}

// EvolveWallet returns the wallet after its only event.
func EvolveWallet(_ Wallet, e *CustomerCreated, _ time.Time) Wallet { return Wallet(*e) }

// Card is a saved card, as far as it may be shown.
type Card struct {
	ID       string `json:"payment_method_id"`
	Brand    string `json:"brand"`
	Last4    string `json:"last4"`
	ExpMonth int    `json:"exp_month"`
	ExpYear  int    `json:"exp_year"`
}

// Method is how a booking is to be paid. The zero value is a payment page that saves nothing.
type Method struct {
	// Customer is the user's. Without SavedCard, the card that pays is saved to it.
	Customer string `json:"customer,omitempty"`
	// SavedCard is charged without a page, if the quote comes to exactly Approved.
	SavedCard string      `json:"saved_card,omitempty"`
	Approved  money.Money `json:"approved,omitzero"`
}
