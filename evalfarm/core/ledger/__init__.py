"""The ledger: what is in flight, kept in Redis. `lua/prelude.lua` lists the keys."""
