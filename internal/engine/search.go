package engine

import "github.com/waybill/waybill/workers/tools/search"

// SearchConfig is for the search and information tools.
type SearchConfig struct{}

func (e *Engine) addSearch() error {
	e.tools = append(search.Handlers(e.kit), e.tools...) // first in the list, as in a conversation
	return nil
}
