package main

import (
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/sandbox"
)

type searchCommands struct{}

type searchFlags struct{}

func (searchFlags) configureSearch(*engine.Config) error { return nil }

func useSandboxForSearch(*engine.Config, *sandbox.World) {}
