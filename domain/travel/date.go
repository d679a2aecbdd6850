package travel

import "time"

// Date is a calendar day as YYYY-MM-DD, so dates order as their strings do.
type Date string

// DateOf is the day that t falls on in its own zone.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// In is the start of the day in a zone, or the zero time if d is no date.
func (d Date) In(zone *time.Location) time.Time {
	t, _ := time.ParseInLocation(time.DateOnly, string(d), zone)
	return t
}

// AddDays moves the date.
func (d Date) AddDays(days int) Date { return DateOf(d.In(time.UTC).AddDate(0, 0, days)) }

// DaysUntil counts the nights from d to later.
func (d Date) DaysUntil(later Date) int {
	return int((later.In(time.UTC).Unix() - d.In(time.UTC).Unix()) / (24 * 60 * 60))
}

// AgeOn is the age in whole years, on a day, of somebody born on d.
func (d Date) AgeOn(day Date) int {
	born, on := d.In(time.UTC), day.In(time.UTC)
	age := on.Year() - born.Year()
	if on.Month() < born.Month() || on.Month() == born.Month() && on.Day() < born.Day() {
		age--
	}
	return age
}
