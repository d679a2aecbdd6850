// Package tests runs the built binary as its users do, and lets the sandbox's ledger judge it.
package tests
