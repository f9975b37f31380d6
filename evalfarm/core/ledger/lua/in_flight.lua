-- Every job in flight.
if not leads(args[1]) then return nil end
return {
  redis.call("ZRANGE", key("queued"), 0, -1),
  redis.call("ZRANGE", key("leases"), 0, -1),
  redis.call("HKEYS", key("reports")),
}
