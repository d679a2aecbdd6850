package main

import "github.com/waybill/waybill/internal/engine"

type productCommands struct{}

type productFlags struct{}

func (settings) configureProduct(*engine.Config) error { return nil }
