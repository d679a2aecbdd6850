package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
)

const maxBodyBytes = 4096

// Mount serves POST and DELETE /sandbox/faults.
func (s *Set) Mount(mux *http.ServeMux) {
	mux.HandleFunc("POST /sandbox/faults", func(w http.ResponseWriter, r *http.Request) {
		var fault Fault
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&fault); err != nil {
			answer(w, fmt.Errorf(`%w: send JSON such as {"op": "hotel.order", "effect": "reject", "times": 1}`, err))
			return
		}
		answer(w, s.Add(fault))
	})
	mux.HandleFunc("DELETE /sandbox/faults", func(w http.ResponseWriter, _ *http.Request) {
		s.Clear()
		answer(w, nil)
	})
}

func answer(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/json")
	body := map[string]string{"status": "ok"}
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		body = map[string]string{"status": "error", "error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}
