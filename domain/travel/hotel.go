package travel

// Listing is what a catalog knows of a hotel. Ids are the supplier's, and zero if it did not say.
type Listing struct {
	Hotel
	TypeID, ChainID int
	FacilityIDs     []int
}

// HotelDetails is a hotel in full. Its texts are plain, and the supplier's own.
type HotelDetails struct {
	Listing
	Description string
	Facilities  []Facility
	Policies    HotelPolicies
	Rooms       []RoomType
	Images      []string
}

// Facility is something that a hotel has.
type Facility struct {
	ID   int    `json:"id,omitempty"`
	Name string `json:"name"`
}

// HotelPolicies are the house rules.
type HotelPolicies struct {
	CheckinFrom string `json:"checkin_from,omitempty"`
	CheckoutBy  string `json:"checkout_by,omitempty"`
	Notes       string `json:"notes,omitempty"`
}

// RoomType is a sort of room, whether or not one is free.
type RoomType struct {
	Name      string `json:"name"`
	MaxGuests int    `json:"max_guests,omitempty"`
	Beds      string `json:"beds,omitempty"`
}
