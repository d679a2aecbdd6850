// Package places is reference data on real airports, cities and countries. The data is
// embedded and read on first use; data/README.md says where it comes from.
package places

//go:generate go run ./generate

import (
	"math"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // zones must load on a machine that has none

	"github.com/waybill/waybill/domain/travel"
)

// World implements ports.Places. Its zero value is ready, and safe for concurrent use.
type World struct{}

// Point is a position prepared for measuring many distances.
type Point struct{ x, y, z float64 }

// At is the point at a latitude and longitude in degrees.
func At(latitude, longitude float64) Point {
	sinLat, cosLat := math.Sincos(latitude * math.Pi / 180)
	sinLon, cosLon := math.Sincos(longitude * math.Pi / 180)
	return Point{cosLat * cosLon, cosLat * sinLon, sinLat}
}

// KM is the great-circle distance to another point.
func (p Point) KM(to Point) float64 {
	dx, dy, dz := p.x-to.x, p.y-to.y, p.z-to.z
	return 2 * travel.EarthRadiusKM * math.Asin(min(1, math.Sqrt(dx*dx+dy*dy+dz*dz)/2))
}

var zones sync.Map // name → *time.Location

// Zone finds an IANA time zone, reading each one once.
func Zone(name string) (*time.Location, bool) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), true
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, false
	}
	zones.Store(name, zone)
	return zone, true
}

// number reads a field that the generator wrote.
func number(field string) float64 {
	value, _ := strconv.ParseFloat(field, 64)
	return value
}
