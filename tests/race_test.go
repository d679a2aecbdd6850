//go:build race

package tests

// The servers are built as the tests are.
var buildFlags = []string{"-race"}
