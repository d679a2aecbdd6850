// Package testenv gives tests the real services that `make test` starts.
package testenv

import (
	"fmt"
	"os"
	"testing"
)

// Need returns a variable that names a service or a program. Without it the test is skipped,
// or with CI=true it fails. why says what is missing and how to get it.
func Need(t testing.TB, variable, why string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value != "" {
		return value
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not set: %s", variable, why)
	}
	// `go test` hides skips, so `make test` lists them from this file.
	if skips, err := os.OpenFile(os.Getenv("WAYBILL_TEST_SKIPS"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(skips, "%s\t%s\n", why, t.Name())
		skips.Close()
	}
	t.Skipf("%s is not set: %s", variable, why)
	return ""
}

// Kafka returns the brokers' addresses.
func Kafka(t testing.TB) string {
	t.Helper()
	return Need(t, "WAYBILL_TEST_KAFKA", "this needs a Kafka broker, which `make test` starts if Java and Maven are installed")
}
